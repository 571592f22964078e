"""Networks: what a unit computes, and which blocks a student's state has."""
