"""What photo services say about photos: Google Takeout and Flickr."""
