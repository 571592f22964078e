"""The chapters as Jupyter notebooks."""
