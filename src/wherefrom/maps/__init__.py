"""Estimates on a map: the page that `review` serves and `locate -o map.html` writes."""
