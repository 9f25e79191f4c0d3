"""From GNSS fixes to the place and heading of each scan."""
