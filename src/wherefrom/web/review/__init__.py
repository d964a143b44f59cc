"""The server behind the review page."""
