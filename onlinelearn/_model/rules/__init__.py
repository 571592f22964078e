"""Rules: the step from one example, and what decay, batches and the sphere make of it."""
