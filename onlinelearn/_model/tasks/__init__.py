"""Tasks: where the examples come from, how they are labelled, and what error means."""
