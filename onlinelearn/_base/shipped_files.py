"""Where the experiments and the book's sources are: inside a wheel, or beside a checkout."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """The folder ``"data"`` or ``"book"``. It may be read-only."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_shipped" / folder
    return installed if installed.is_dir() else package.parent / folder


def shipped_experiments() -> dict[str, Path]:
    files = (shipped("data") / "experiments").glob("*.toml")
    return dict(sorted((file.stem, file) for file in files))
