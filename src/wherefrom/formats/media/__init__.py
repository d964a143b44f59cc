"""Photos, videos and their sidecars, read and never changed."""
