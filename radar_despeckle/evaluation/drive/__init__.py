"""`evaluate drive`: the whole chain beside simple filters, judged by the drive's other scans."""
