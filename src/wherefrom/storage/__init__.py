"""Atomic writes, versioned folders of arrays, and the user's cache."""
