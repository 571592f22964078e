import os
from functools import cache
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from onlinelearn import _publish


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The built book: the one that ONLINELEARN_TEST_SITE names, or else a new one."""
    if built := os.environ.get("ONLINELEARN_TEST_SITE"):
        assert Path(built, "index.html").is_file(), f"{built} holds no built book"
        return Path(built).resolve()
    return _publish.build(tmp_path_factory.mktemp("book") / "mön site").parent


@pytest.fixture(scope="session")
def parsed(site):
    """Gives a page of the site by its name. Tests share the tree, so none may change it."""
    return cache(lambda name: BeautifulSoup((site / name).read_text("utf-8"), "html.parser"))
