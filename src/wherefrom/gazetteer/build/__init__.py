"""Building the packaged index from the data packages."""
