"""Measuring estimates against known positions."""
