"""The theory of any model: its step, averaged over the Gaussian fields of an input."""
