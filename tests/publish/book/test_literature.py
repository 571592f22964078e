"""Each chapter leads on to the literature, and each citation to one work."""

import re
from collections import Counter
from pathlib import Path

import pytest

from onlinelearn._publish.reading.citations import read_bibliography
from onlinelearn._publish.reading.source import replace_roles, roles

BOOK = Path(__file__).parents[3] / "book"
WORKS = read_bibliography(BOOK / "references.bib")


def cited(text):
    groups = [keys for role, keys in roles(text) if role.startswith("cite")]
    return {key.strip() for group in groups for key in group.split(",")}


@pytest.mark.parametrize("chapter", sorted(BOOK.glob("chapters/*.md")), ids=lambda path: path.stem)
def test_a_chapter_gives_credit_and_ends_with_annotated_reading(chapter):
    body, _, last_section = chapter.read_text(encoding="utf-8").rpartition("\n## ")
    heading, *entries = last_section.split("\n- ")
    assert cited(body)
    assert heading.startswith("Further reading\n")
    assert len(entries) >= 3
    for entry in entries:
        annotation = replace_roles(entry, lambda *_: " ")
        assert cited(entry) and re.search(r"\w", annotation), entry


def test_the_bibliography_holds_just_what_is_cited():
    pages = [*BOOK.glob("*.md"), *BOOK.glob("[cr]*/*.md")]
    assert cited("\n".join(page.read_text(encoding="utf-8") for page in pages)) == set(WORKS)


def test_no_two_works_are_cited_alike():
    """If this fails, end their years with letters, as in `year = {1995a}`."""
    citations = Counter((work.authors, work.year) for work in WORKS.values())
    assert [citation for citation, count in citations.items() if count > 1] == []
