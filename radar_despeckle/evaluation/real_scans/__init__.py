"""Scores for recorded scans, which have no clean reference."""
