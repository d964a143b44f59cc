"""What a `fusion` model keeps, and how training builds it."""
