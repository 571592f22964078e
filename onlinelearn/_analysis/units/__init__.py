"""What a student's units do: their roles, their alignment, and means over runs."""
