"""Whether a library's warning stops a build. A reader could do nothing about one."""

import os


def is_strict() -> bool:
    """Like the package's other variables, this one is part of every key in the cache."""
    return os.environ.get("ONLINELEARN_STRICT") == "1"
