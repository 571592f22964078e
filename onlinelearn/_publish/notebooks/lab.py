"""Opening a folder of notebooks in JupyterLab."""

import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from ..extras import missing_extra

_OPTIONS = (
    f"--LabApp.extra_labextensions_path={Path(__file__).with_name('extensions')}",
    f"--HTMLExporter.filters=clean_html={__package__}.sanitiser.clean_html",
)


def check_lab() -> None:
    if not find_spec("jupyterlab"):
        raise missing_extra("lab", "Opening the notebooks", "notebooks my-course --open")


def open_lab(folder: Path) -> int:
    """Run JupyterLab in this environment until the user stops it, and return its exit status."""
    command = [sys.executable, "-m", "jupyterlab", *_OPTIONS, str(folder.resolve())]
    sys.stdout.flush()
    if os.name == "posix":
        os.execv(sys.executable, command)
    # Windows cannot replace a process. Ctrl-C is JupyterLab's to answer: it has kernels to stop.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)
