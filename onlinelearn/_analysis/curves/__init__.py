"""Learning curves: their phases, and the time to a level."""
