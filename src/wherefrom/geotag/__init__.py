"""Estimates written into a user's files, and taken out again. Nothing else changes those files."""
