"""Measure accuracy and speed beside the peers, and print Markdown tables."""

import argparse
import importlib
import sys
from pathlib import Path

NAMES = (
    "accuracy",
    "berkeley",
    "solver",
    "speed",
    "waiting",
    "widgets",
    "plate",
    "large",
    "corrections",
    "learning",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument(
        "data", type=Path, nargs="?", help="a folder of labelled sets: see docs/figures.md"
    )
    parser.add_argument(
        "--only", nargs="+", default=(), metavar="PART", help="run only these parts"
    )
    args = parser.parse_args()
    module = importlib.import_module(f"benchmarks.{args.name}")
    generated = getattr(module, "PARTS", {})
    labelled = getattr(module, "PARTS_WITH_DATA", {})
    if unknown := set(args.only) - {*generated, *labelled}:
        parser.error(f"{unknown.pop()} is none of {', '.join([*generated, *labelled])}")
    for name, part in (labelled | generated).items():
        if args.only and name not in args.only:
            continue
        print(f"\n## {name}\n", flush=True)
        try:
            if name in generated:
                part()
            elif args.data:
                part(args.data)
            else:
                print("Skipped: it needs a folder of labelled sets.")
        except ModuleNotFoundError as error:
            sys.exit(f"{error}. The peers come with: python -m pip install --group benchmarks")


if __name__ == "__main__":
    main()
