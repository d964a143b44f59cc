"""Timings and accuracy. See docs/results.md."""
