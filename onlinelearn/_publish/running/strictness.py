"""Whether a library's warning stops a build. A reader could do nothing about one."""

import os


def is_strict() -> bool:
    """Whether ONLINELEARN_STRICT is 1. That variable is part of every key in the cache."""
    return os.environ.get("ONLINELEARN_STRICT") == "1"
