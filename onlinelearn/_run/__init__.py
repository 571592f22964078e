"""Runs: the theory that `solve` follows, and the networks that `simulate` trains."""
