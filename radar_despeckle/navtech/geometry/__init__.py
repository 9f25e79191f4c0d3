"""Where a scan's cells lie, on the ground and in time."""
