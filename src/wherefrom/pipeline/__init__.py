"""From inputs to placed rows, for any method."""
