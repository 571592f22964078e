"""Run uv on this project, after installing its pinned version into .uv/ if that is not there.

``python3 .uv.py run --extra book onlinelearn book`` reads the same in every shell, and changes
nothing in the Python that starts it. The project runs on that Python too, unless it is too old or
too new: uv then finds another.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
# Read as text, since a Python before 3.11 has no tomllib.
SETTINGS = (PROJECT / "pyproject.toml").read_text(encoding="utf-8")
UV_VERSION = re.search(r'"uv==(.+?)"', SETTINGS)[1]
OLDEST, TOO_NEW = map(int, re.search(r'python = ">=3\.(\d+),<3\.(\d+)"', SETTINGS).groups())


def installed_uv() -> str:
    folder = PROJECT / ".uv"
    pinned = (folder / f"uv-{UV_VERSION}.dist-info").is_dir()
    if not (pinned and shutil.which("uv", path=str(folder / "bin"))):
        if not find_spec("pip"):
            sys.exit(
                f"{sys.executable} has no pip. Install it (on Debian and Ubuntu: sudo apt install "
                "python3-pip), and repeat the command."
            )
        shutil.rmtree(folder, ignore_errors=True)
        # PEP 668 allows --target. Some Pythons default to --user, which would clash with it.
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-user", "--upgrade"]
        subprocess.call([*pip, "--only-binary", "uv", "--target", str(folder), f"uv=={UV_VERSION}"])
    return shutil.which("uv", path=str(folder / "bin")) or sys.exit(
        f"pip could not install uv into {folder}. Check the network, and that you may write there."
    )


if __name__ == "__main__":
    command = [installed_uv(), *sys.argv[1:]]
    os.environ["UV_PROJECT"] = str(PROJECT)
    # Not for `uv pip`, which would take this for the Python to install into.
    if OLDEST <= sys.version_info.minor < TOO_NEW and "pip" not in sys.argv:
        os.environ.setdefault("UV_PYTHON", sys.executable)
    if os.name == "posix":
        os.execv(command[0], command)
    # Windows cannot replace a process. Ctrl-C reaches the command too, which decides what to do.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))
