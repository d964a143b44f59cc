"""Builds the catalogue from installed data packages. Its tables refer to places by a string `key`."""
