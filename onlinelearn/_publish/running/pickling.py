"""HoloViews figures as bytes, with the options that HoloViews keeps apart from them.

Not `hv.Store.dumps` and `loads`: they refuse a hook that a page defines, drop the labels of axes,
and give back each overlay and layout with its parts twice over.
"""

import io
import pickle
from typing import Any

import cloudpickle
import holoviews as hv


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, hv.Overlay | hv.Layout):
            columns = part.shape[1] if isinstance(part, hv.Layout) else None
            return _composed, (type(part), part.values(), part.group, part.label, columns)
        if isinstance(part, hv.Dimension):
            return _dimension, (part.param.values(),)
        return super().reducer_override(part)


def _dimension(parameters: dict[str, Any]) -> hv.Dimension:
    return hv.Dimension(parameters.pop("name"), **parameters)


def _composed(kind: type, parts: list, group: str, label: str, columns: int | None) -> Any:
    whole = kind(parts, group=group, label=label)
    return whole.cols(columns) if columns else whole


def pickled(figure: Any) -> bytes:
    """The figure with its options, for `unpickled` to restore in another process."""
    parts = [part for part in figure.traverse() if not isinstance(part, hv.HoloMap)]
    options = [
        (part, backend, part.opts.get(backend=backend, defaults=False).kwargs)
        for part in parts
        for backend in hv.Store.loaded_backends()
    ]
    file = io.BytesIO()
    _Pickler(file).dump((figure, options))
    return file.getvalue()


def unpickled(data: bytes) -> Any:
    """The figure that `pickled` was given, with its options applied again."""
    figure, options = pickle.loads(data)
    for part, backend, chosen in options:
        if chosen:
            hv.renderer(backend)  # loads it
            part.opts(backend=backend, **chosen)
    return figure
