"""Results: their layout as datasets, and their files."""
