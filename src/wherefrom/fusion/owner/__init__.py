"""The second pass: each row beside the same owner's other rows."""
