"""Many runs at once: sweeps over a grid, and experiments that are written in a file."""
