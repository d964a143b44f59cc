"""Pictures as evidence: what places they resemble, and which geotagged photos."""
