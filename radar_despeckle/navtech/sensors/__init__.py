"""From each source's layout to a `Scan`. A new sensor starts as a row in `layouts`."""
