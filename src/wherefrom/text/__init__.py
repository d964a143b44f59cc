"""From an item's text to folded words and terms."""
