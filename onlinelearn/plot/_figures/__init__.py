"""The functions of `ol.plot` that turn a result into a HoloViews figure, and their helpers."""
