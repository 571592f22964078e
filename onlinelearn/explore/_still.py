"""An explorer's picture and its setting, for a saved or exported notebook."""

import asyncio
import base64
import html
from collections.abc import Callable
from typing import Any

from IPython import get_ipython
from IPython.display import display, update_display

from .._base.sanitised import HIDDEN, in_jupyterlab
from ..plot._pictures import picture
from ._canvas import Canvas

_REST_SECONDS = 0.3  # a picture takes longer than most results, so it waits for the last move
_CURE = (
    f'<div class="{HIDDEN} ol-cure"><style>div.lm-Widget.ol-cure {{ display: block !important }}'
    "</style>For its controls, run this cell. If they do not appear, save the notebook and reload "
    "the page.</div>"
)


class Still:
    """Outputs under the explorer, which follow its setting. A working widget hides them.

    `present` gives the figure, and its setting in words.
    """

    def __init__(self, canvas: Canvas, present: Callable[[], tuple[Any, str]]) -> None:
        self._canvas, self._present = canvas, present
        self._in_jupyterlab = in_jupyterlab(get_ipython())
        self._timer: asyncio.TimerHandle | None = None
        canvas.observe(self._update_soon, names="frame")

    def show(self) -> None:
        for name, data in self._outputs().items():
            display(data, raw=True, display_id=name, metadata={"onlinelearn_still": name})

    def _update_soon(self, _change: Any) -> None:
        if self._timer:
            self._timer.cancel()
        try:
            self._timer = asyncio.get_running_loop().call_later(_REST_SECONDS, self._update)
        except RuntimeError:  # no kernel, or another thread than its own
            self._update()

    def _update(self) -> None:
        outputs = self._outputs()
        for name, data in outputs.items():
            update_display(data, raw=True, display_id=name, metadata={"onlinelearn_still": name})
        if self._in_jupyterlab:  # which forgets display ids when it opens the notebook again
            self._canvas.send(outputs)

    def _outputs(self) -> dict[str, dict[str, str]]:
        figure, setting = self._present()
        name, words = self._canvas.still, f"The explorer at {setting}."
        png = base64.b64encode(picture(figure, "png")).decode()
        caption = f"<div>{html.escape(words)}</div>"
        if not self._in_jupyterlab:
            image = f'<img src="data:image/png;base64,{png}" alt="">'
            markup = f'<div class="{name}">{image}{caption}</div>'
            return {name: {"text/html": markup, "image/png": png, "text/plain": words}}
        markup = f'<div class="{name} ol-after-picture">{caption}{_CURE}</div>'
        return {
            f"{name}-picture": {"image/png": png, "text/plain": ""},
            name: {"text/html": markup, "text/plain": words},
        }
