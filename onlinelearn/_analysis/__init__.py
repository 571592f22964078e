"""Answers drawn from a result or a model: phases, roles, fixed points and their stability."""
