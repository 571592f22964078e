"""Just enough of BibTeX to cite a work in a notebook, where the book extra may be absent."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Work:
    authors: str
    year: str
    reference: str


def read_bibliography(path: Path) -> dict[str, Work]:
    """The entries by key. Each field stands on one line, and names are written "Last, First"."""
    works = {}
    for key, entry in re.findall(r"^@\w+\{(.+?),(.*?)^\}", path.read_text("utf-8"), re.M | re.S):
        lines = re.findall(r"^\s*(\w+)\s*=\s*(.*?),?\s*$", entry, re.M)
        fields = {name.lower(): re.sub(r'[{}"]', "", value) for name, value in lines}
        names = [name.partition(",")[0] for name in fields.get("author", key).split(" and ")]
        authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        year = fields.get("year", "undated")
        places = [fields.get(name) for name in ("journal", "booktitle", "volume", "pages", "url")]
        place = ", ".join(filter(None, places)).replace("--", "–")
        works[key] = Work(authors, year, f"{authors} ({year}). *{fields.get('title')}*. {place}")
    return works
