"""Tavares: the weighted midpoint of the training photos that share a tag."""
