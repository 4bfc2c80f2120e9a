"""Measure accuracy and speed beside the peers, and print Markdown tables."""

from __future__ import annotations

import argparse
import importlib
from pathlib import Path

NAMES = ("accuracy", "berkeley", "solver", "speed", "waiting", "large", "corrections")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("data", type=Path, help="a folder of labelled sets")
    parser.add_argument(
        "--only", nargs="+", default=(), metavar="PART", help="run only these parts"
    )
    args = parser.parse_args()
    for name, part in importlib.import_module(f"benchmarks.{args.name}").PARTS.items():
        if not args.only or name in args.only:
            print(f"\n## {name}\n", flush=True)
            part(args.data)


if __name__ == "__main__":
    main()
