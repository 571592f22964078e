"""Networks: what their units compute."""
