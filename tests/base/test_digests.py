"""What the digest of a folder's source notices."""

import shutil

import pytest

from onlinelearn._base.digests import source_digest


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("inner/code.py", True),
        ("inner/table.toml", True),
        ("_build/code.py", True),
        ("notes.md", False),
        (".#code.py", False),
        ("__pycache__/code.py", False),
    ],
)
def test_code_and_tables_count(name, counts, tmp_path):
    file, digests = tmp_path / name, {source_digest(tmp_path)}
    file.parent.mkdir(exist_ok=True)
    for text in ("1", "2"):
        file.write_text(text, encoding="utf-8")
        digests.add(source_digest(tmp_path))
    assert len(digests) == (3 if counts else 1)


def test_a_files_name_counts_and_the_folders_place_does_not(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    (first / "one.py").write_text("a = 1", encoding="utf-8")
    shutil.copytree(first, second)
    assert source_digest(first) == source_digest(second)
    (second / "one.py").rename(second / "two.py")
    assert source_digest(first) != source_digest(second)
