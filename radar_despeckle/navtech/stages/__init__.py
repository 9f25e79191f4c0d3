"""What is done to a scan. `pipelines.scan` calls these in order."""
