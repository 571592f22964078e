"""One panel: its layers, then its limits, ticks, words and legend."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any

import holoviews as hv
import numpy as np
from matplotlib import rcParams, ticker
from matplotlib.axes import Axes
from matplotlib.collections import FillBetweenPolyCollection

from ..._base.errors import InputError
from .._stills import Still, in_words
from .._style import options_of
from .._text import as_mathtext, with_power_of_ten
from .marks import mark
from .style import Look, own_options

_NOT_HONOURED = ("invert_axes", "multi_y", "subcoordinate_y", "radial")
_RULES = hv.HLine, hv.VLine, hv.Slope, hv.HSpan, hv.VSpan
_LETTER_WIDTH = 0.56  # on average, in font sizes


def layers_of(panel: Any, name: str = "") -> Iterator[tuple[Any, str]]:
    """The elements of a panel from the bottom up, each with its name in a legend."""
    if not isinstance(panel, hv.Overlay | hv.NdOverlay):
        yield panel, name or panel.label
        return
    for key, part in panel.data.items():
        keyed = isinstance(panel, hv.NdOverlay)
        yield from layers_of(part, in_words(panel.kdims, key) if keyed else name)


def frame_options(panel: Any) -> dict[str, Any]:
    """A panel's plot options. As in HoloViews, the first part to set one decides."""
    options: dict[str, Any] = {}
    parts = panel.traverse()[::-1]
    for part in parts:
        given = options_of(part, "plot")
        # These two speak of a layer alone, unless it is the whole panel.
        alone = () if part is panel else ("show_legend", "apply_ranges")
        options |= {name: value for name, value in given.items() if name not in alone}
    for part in parts:
        options |= own_options(part, "plot")
    return options


def unprintable_options(panel: Any) -> list[str]:
    """The options for which a panel would not be printed as it is on the screen."""
    return list(filter(frame_options(panel).get, _NOT_HONOURED))


def draw_panel(axes: Axes, still: Still, width: float) -> None:
    """Draw on empty axes, for which there is a `width` in points."""
    if refused := unprintable_options(still.panel):
        raise InputError(
            f"A figure with the option {refused[0]} cannot be printed. Leave it out, or let "
            "HoloViews draw it in its own style, with hv.save(figure, path, backend='matplotlib')."
        )
    options = frame_options(still.panel)
    for name in "xy":
        if options.get(f"log{name}"):
            axes.set(**{f"{name}scale": "log"})
    entries, ranged = _draw_layers(axes, still.panel)
    for place, name in enumerate("xy"):
        _set_limits(axes, name, ranged, options)
        _set_ticks(axes, name, options, width)
        named = [layer for layer in ranged if not isinstance(layer, hv.Annotation)] or ranged
        label = options.get(f"{name}label")
        if label is None and named and name in options.get("labelled", "xy"):
            label = named[0].get_dimension(place).pprint_label
        axes.set(**{f"{name}label": as_mathtext(label or "")})
        _show_axis(axes, name, options.get(f"{name}axis", True))
    _shorten_areas(axes)
    axes.grid(bool(options.get("show_grid")))
    _set_aspect(axes, options)
    _set_title(axes, still, options, width)
    if entries and options.get("show_legend", True) and not isinstance(still.panel, hv.Element):
        _add_legend(axes, entries, options, width)


def _draw_layers(axes: Axes, panel: Any) -> tuple[dict[str, Any], list[Any]]:
    """Returns the legend's entries, and the layers that the axes should hold."""
    entries: dict[str, Any] = {}
    ranged, seen = [], Counter[tuple]()
    for height, (layer, name) in enumerate(layers_of(panel)):
        kind = type(layer), layer.group
        look = Look(layer, seen[kind])
        seen[kind] += 1
        if look.get("visible") is False:
            continue
        before, extent = set(axes.get_children()), axes.dataLim.frozen()
        handle = mark(layer, axes, look)
        for artist in set(axes.get_children()) - before:
            artist.set_zorder(1 + height / (height + 1))  # over the grid, and under the frame
        if look.plot.get("apply_ranges", True) and not isinstance(layer, _RULES):
            ranged.append(layer)
        else:
            axes.dataLim = extent
        if name and handle is not None and look.plot.get("show_legend", True):
            entries.setdefault(name, handle)
        if look.scale and look.plot.get("colorbar"):
            bar = axes.figure.colorbar(look.scale, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
            bar.set_label(as_mathtext(look.plot.get("clabel") or ""))
    return entries, ranged


def _set_limits(axes: Axes, name: str, layers: list[Any], options: dict[str, Any]) -> None:
    place = "xy".index(name)
    flush = name == "x" and all(isinstance(it, hv.Curve | hv.Area) for it in layers)
    padding = options.get("padding", 0 if flush else 0.05)
    margin = float(np.max(padding[place] if isinstance(padding, tuple) else padding))
    getattr(axes, f"set_{name}margin")(margin)
    axes.autoscale(axis="y" if place else "x")
    ends = list(getattr(axes, f"get_{name}lim")())
    log = options.get(f"log{name}")
    for side, outermost in enumerate((min, max)):
        declared = [layer.get_dimension(place).range[side] for layer in layers]
        given = options.get(f"{name}lim", (None, None))[side]
        for end in (outermost(declared) if declared and None not in declared else None, given):
            if end is not None and end == end and not (log and end <= 0):
                ends[side] = end
    if ends[0] != ends[1]:
        axes.set(**{f"{name}lim": ends[::-1] if options.get(f"invert_{name}axis") else ends})


def _set_ticks(axes: Axes, name: str, options: dict[str, Any], width: float) -> None:
    axis, ticks = getattr(axes, f"{name}axis"), options.get(f"{name}ticks")
    log = axis.get_scale() == "log"
    axis.set_minor_locator(ticker.NullLocator())
    if isinstance(ticks, list | tuple | np.ndarray):
        pairs = [it if isinstance(it, tuple) else (it, _number(it)) for it in ticks]
        axis.set_major_locator(ticker.FixedLocator([place for place, _ in pairs]))
        axis.set_major_formatter(ticker.FixedFormatter([as_mathtext(str(it)) for _, it in pairs]))
    elif log and abs(np.diff(np.log10(axis.get_view_interval()))) < 2:  # too few powers of ten
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(lambda value, _: _number(value))
    elif not log and not axis.have_units():
        room = width / rcParams["font.size"] / 5 if name == "x" else 6
        count = ticks if isinstance(ticks, int) else int(np.clip(room, 3, 7))
        axis.set_major_locator(ticker.MaxNLocator(count, steps=[1, 2, 5, 10]))
    formatter = options.get(f"{name}formatter")
    if isinstance(formatter, str):
        axis.set_major_formatter(ticker.FormatStrFormatter(formatter))
    if f"{name}rotation" in options:
        axis.set_tick_params(labelrotation=options[f"{name}rotation"])


def _number(value: float) -> str:
    """A tick's label, in full unless it is tiny or huge."""
    return with_power_of_ten(f"{value:.7g}").replace("-", "−")


def _show_axis(axes: Axes, name: str, shown: Any) -> None:
    axis = getattr(axes, f"{name}axis")
    if not shown or "bare" in str(shown):
        axis.set_ticks([])
        axis.set_label_text("")
        axes.spines["bottom" if name == "x" else "left"].set_visible(bool(shown))
    elif shown in ("top", "right"):
        axis.set_ticks_position(shown)
        axis.set_label_position(shown)
        axes.spines[shown].set_visible(True)


def _shorten_areas(axes: Axes) -> None:
    """Viewers garble a shape that reaches millions of pages beyond the axes, as phases do."""
    scale = axes.yaxis.get_transform()
    low, high = np.sort(scale.transform(np.array(axes.get_ylim())))
    with np.errstate(over="ignore"):
        reach = scale.inverted().transform(
            np.array([low, high]) + 20 * np.r_[low - high, high - low]
        )
    for area in axes.findobj(FillBetweenPolyCollection):
        for path in area.get_paths():
            heights = np.asarray(path.vertices)[:, 1]
            heights[:] = heights.clip(*reach)


def _set_aspect(axes: Axes, options: dict[str, Any]) -> None:
    aspect = options.get("aspect")
    if options.get("data_aspect") or aspect == "equal":
        axes.set_aspect(options.get("data_aspect") or 1)
    elif aspect:
        axes.set_box_aspect(1 if aspect == "square" else 1 / aspect)


def _set_title(axes: Axes, still: Still, options: dict[str, Any], width: float) -> None:
    title = options.get("title", "{label}") if options.get("show_title", True) else ""
    panel = still.panel
    group = "" if panel.group == type(panel).__name__ else panel.group
    fields = {"label": panel.label, "group": group, "type": type(panel).__name__}
    for field, value in (fields | {"dimensions": still.setting}).items():
        title = title.replace(f"{{{field}}}", value)
    lines = title.strip().splitlines()
    if still.setting not in lines and "{dimensions}" not in options.get("title", ""):
        lines.append(still.setting)
    letters = max(12, int(width / rcParams["font.size"] / _LETTER_WIDTH) - 8)
    wrapped = [part for line in lines for part in textwrap.wrap(line, letters)]
    axes.set_title(as_mathtext("\n".join(wrapped)))


def _add_legend(axes: Axes, entries: dict[str, Any], options: dict[str, Any], width: float) -> None:
    """Below the axes, where it can cover no curve, and read along its rows."""
    names, handles = [as_mathtext(name) for name in entries], list(entries.values())
    if options.get("legend_position") == "right":
        axes.legend(handles, names, loc="center left", bbox_to_anchor=(1, 0.5))
        return
    room = (width / rcParams["font.size"] - 4) / 0.833  # in the legend's smaller letters
    lengths = [_LETTER_WIDTH * len(name) + 3.7 for name in entries]
    fitting = [
        count
        for count in range(1, len(names) + 1)
        if sum(max(lengths[column::count]) for column in range(count)) <= room + 1.2
    ]
    rows = -(-len(names) // max(fitting, default=1))
    columns = next((count for count in fitting if count * rows >= len(names)), 1)
    order = sorted(range(len(names)), key=lambda place: place % columns)
    axes.legend(
        [handles[place] for place in order],
        [names[place] for place in order],
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.0 if options.get("xaxis", True) else 0.5,
    )
