"""What a model learns from geotagged items, and how it is stored."""
