"""One scan, improved by the scans before it."""
