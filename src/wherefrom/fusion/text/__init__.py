"""The text stage and its sources."""
