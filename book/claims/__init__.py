"""Every claim of the two papers, with the computation that checks it.

The page reference/claims.md shows the rows, and tests/publish/claims holds each to its verdict.
"""

from . import committee, equations, rbf_fixed_points, rbf_learning, rbf_spread, rbf_tasks
from .rows import CLAIMS, Verdict, section, summary

__all__ = [
    "CLAIMS",
    "Verdict",
    "committee",
    "equations",
    "rbf_fixed_points",
    "rbf_learning",
    "rbf_spread",
    "rbf_tasks",
    "section",
    "summary",
]
