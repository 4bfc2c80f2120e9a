"""What an output folder holds, and from what it was made: kept in a hidden folder inside it."""

from __future__ import annotations

import ast
import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..pipeline.settings import FIRST_MODEL, Settings
from ..runtime.files import whole_file

FORMAT = 2
HIDDEN = ".epartition"
TIFF, ZARR, REGIONS, NEIGHBOURS, OVERLAY = SUFFIXES = (
    "_labels.tif", "_labels.ome.zarr", "_regions.csv", "_neighbours.csv", "_overlay.jpg",
)  # fmt: skip
SUMMARIES = ("settings.toml", "regions.csv", "images.csv", "index.html")


def is_output(path: Path) -> bool:
    names = (path.name.removesuffix(suffix) for suffix in SUFFIXES if path.name.endswith(suffix))
    return any(Ledger(path.parent).record_path(name).exists() for name in names)


def essence(settings: Settings) -> str:
    """What all the results in a folder share besides the model. Axes differ from file to file."""
    return replace(settings, axes=None, axes_for="all", model=None).to_toml()


def request_key(given: Settings, changed: Settings, per_file: bool) -> str:
    """The same for runs that were asked for alike."""
    return repr((essence(given), essence(changed), per_file))


def _upgraded(entry: dict[str, Any]) -> dict[str, Any]:
    """A record of format 1, which has no number and names no model, in today's format."""
    if "request" in entry:
        given, changed, per_file = ast.literal_eval(entry["request"])
        key = request_key(Settings.from_toml(given), Settings.from_toml(changed), per_file)
        return entry | {"request": key}
    if "settings" in entry:
        entry = entry | {"settings": essence(Settings.from_toml(entry["settings"]))}
        entry["model"] = FIRST_MODEL
        for row in entry.get("rows", ()):
            row["model"] = FIRST_MODEL
    return entry


def stamp(path: Path) -> str:
    """Changes when a file's content does, or the size or time of any file in a store."""
    if not path.is_dir():
        return digest(path)
    files = [part.stat() for part in path.rglob("*") if part.is_file()]
    newest = max((file.st_mtime_ns for file in files), default=0)
    return f"{sum(file.st_size for file in files)} {newest}"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Ledger:
    out: Path

    @property
    def hidden(self) -> Path:
        return self.out / HIDDEN

    def output(self, name: str, suffix: str) -> Path:
        return self.out / f"{name}{suffix}"

    def record_path(self, name: str) -> Path:
        return self.hidden / f"{name}.image.json"

    def table_path(self, name: str) -> Path:
        """A copy of an image's table, for the run's own: the user may edit the other."""
        return self.hidden / f"{name}.image.csv"

    def read(self, path: Path) -> dict[str, Any]:
        if not path.exists():
            return {}
        entry = json.loads(path.read_bytes())
        version = entry.pop("format", 1)
        if version > FORMAT:
            raise ValueError(f"{self.out} was written by a newer version of napari-epartition")
        return entry if version == FORMAT else _upgraded(entry)

    def write(self, path: Path, entry: dict[str, Any]) -> None:
        with whole_file(path) as part:
            part.write_text(json.dumps({"format": FORMAT} | entry), "utf-8")

    def records(self) -> list[dict[str, Any]]:
        return [self.read(path) for path in sorted(self.hidden.glob("*.image.json"))]

    def run(self) -> dict[str, Any]:
        return self.read(self.hidden / "run.json")

    def note_run(self, **entries: Any) -> None:
        self.write(self.hidden / "run.json", self.run() | entries)

    def note_summary(self, name: str, written: Path) -> None:
        """Before a summary is moved into place: either version of it is then known as ours."""
        self.note_run(**{name: [*self.run().get(name, [])[-1:], digest(written)]})

    def foreign_summaries(self) -> list[str]:
        """Those that no run wrote, or that were changed since."""
        run = self.run()
        return [
            n
            for n in SUMMARIES
            if (self.out / n).exists() and digest(self.out / n) not in run.get(n, ())
        ]
