"""The parts of our look in Bokeh for which HoloViews has no option."""

from typing import Any

from bokeh.models import BasicTicker, BasicTickFormatter, MathML, PlainText

from .._text import as_mathml, as_unicode
from .notebook import notebook

_OPENS_A_FORMULA = "$$", r"\(", r"\["


def bokeh_hook(plot: Any, _element: Any) -> None:
    """Adjust the figure that HoloViews has made. Having this hook also marks a figure as ours."""
    figure = plot.handles["plot"]
    _declutter(figure)
    for axis in figure.axis:
        axis.axis_label = _typeset(axis.axis_label)
    if figure.title:
        figure.title.text = _typeset(figure.title.text)
    if not plot.overlaid:  # a layer is drawn before its overlay has made the legend
        _move_legend_below(figure)


def _declutter(figure: Any) -> None:
    figure.toolbar.update(logo=None, autohide=True)
    figure.output_backend = "canvas"  # WebGL leaves blots on a level line
    figure.outline_line_color = None
    figure.axis.axis_label_text_font_style = "normal"
    figure.axis.minor_tick_line_color = None
    for axis in figure.xaxis:
        if type(axis.ticker) is BasicTicker:  # few enough for five-digit times on a phone
            axis.ticker.desired_num_ticks = 4
        if type(axis.formatter) is BasicTickFormatter:  # 100000, and not 1.000e+5
            axis.formatter.power_limit_high = 8


def _typeset(label: Any) -> Any:
    if not isinstance(label, str):
        return label
    label = as_unicode(label)
    shown_in = notebook()  # elsewhere, the page may have no MathJax
    if shown_in and shown_in.has_mathjax and (formula := as_mathml(label)):
        return MathML(text=formula)
    return PlainText(text=label) if any(sign in label for sign in _OPENS_A_FORMULA) else label


def _move_legend_below(figure: Any) -> None:
    """Below the axes, it can cover no curve."""
    for legend in figure.legend:
        if legend in figure.center and legend.items:
            figure.center.remove(legend)
            figure.add_layout(legend, "below")
        if legend in figure.below:
            legend.update(location="center", orientation="horizontal", ncols=4, margin=0)
            legend.update(border_line_color=None, padding=4, spacing=8)
            legend.update(label_height=14, glyph_height=20)
        for item in legend.items:  # Bokeh sets no formula in a legend
            if isinstance(name := getattr(item.label, "value", None), str):
                item.label = {"value": as_unicode(name)}
