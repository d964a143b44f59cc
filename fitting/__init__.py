"""Refits the weights that ship in the package."""
