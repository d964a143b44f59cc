"""Gazetteers that the user adds."""
