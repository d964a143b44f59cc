"""Says where a photo or video was taken."""
