"""A schedule as the compiled code needs it: a factor for each example, or smooth pieces."""
