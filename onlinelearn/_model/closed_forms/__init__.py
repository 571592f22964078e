"""Fast paths."""
