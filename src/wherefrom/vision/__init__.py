"""What pictures look like, as arrays. Nothing here knows how those are used to place them."""
