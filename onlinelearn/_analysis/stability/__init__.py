"""Fixed points of the mean update, and its eigenvalues there."""
