"""Reads HoloViews figures and their options into the `Chart` that both renderers draw."""
