"""Run the benchmarks: python -m tests.benchmarks [PART ...]"""

import importlib
import os
import sys

PARTS = [
    "theory",
    "waiting",
    "simulation",
    "options",
    "rules",
    "tables",
    "closure",
    "analysis",
    "sweeps",
    "growth",
    "starting",
    "opening",
    "explorers",
    "playground",
]

if __name__ == "__main__":
    os.environ["ONLINELEARN_PROGRESS"] = "0"
    for part in sys.argv[1:] or PARTS:
        if part not in PARTS:
            sys.exit(f"There is no benchmark {part!r}. Choose from {', '.join(PARTS)}.")
        print(f"\n{part}", flush=True)
        importlib.import_module(f"tests.benchmarks.{part}").main()
