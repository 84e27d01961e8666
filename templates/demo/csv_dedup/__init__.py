"""Print a CSV file without its duplicate rows."""
