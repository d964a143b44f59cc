"""Geometry, hashing, compiled loops and resources, which every room uses."""
