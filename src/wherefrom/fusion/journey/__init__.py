"""The journey stage: each owner's photos, placed together."""
