"""A comparison as one HTML page, and the same numbers as CSV files."""

PAGE_NAME = "report.html"
