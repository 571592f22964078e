"""A teacher's and a student's weights, described by the overlaps of their vectors."""
