"""This package's look where HoloViews itself draws: with Bokeh, in a notebook, with Matplotlib."""
