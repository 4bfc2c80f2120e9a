"""What an output folder holds, and from what it was made: kept in a hidden folder inside it."""

from __future__ import annotations

import ast
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..corrections.correction import Correction, Drawing
from ..corrections.file import to_json
from ..runtime.files import remove, whole_file
from ..settings import file
from ..settings.options import Settings, changed, given, values_of

FORMAT = 3
HIDDEN = ".epartition"
TIFF = "_labels.tif"
ZARR = "_labels.ome.zarr"
REGIONS = "_regions.csv"
NEIGHBOURS = "_neighbours.csv"
OVERLAY = "_overlay.jpg"
NUCLEI = "_nuclei.tif"
NUCLEI_ZARR = "_nuclei.ome.zarr"
ROIS = "_rois.zip"
GEOJSON = "_outlines.geojson"
SUFFIXES = (TIFF, ZARR, REGIONS, NEIGHBOURS, OVERLAY, NUCLEI, NUCLEI_ZARR, ROIS, GEOJSON)
SUMMARIES = ("settings.toml", "regions.csv", "images.csv", "index.html")


def is_output(path: Path) -> bool:
    names = (path.name.removesuffix(suffix) for suffix in SUFFIXES if path.name.endswith(suffix))
    return any(Ledger(path.parent).record_path(name).exists() for name in names)


def settings_key(settings: Settings) -> str:
    """What all the results in a folder share besides the model. Axes differ from file to file."""
    shared = given(replace(settings, model=None), "axes", None, overrule=False)
    return file.to_toml(values_of(shared))


def request_key(settings: Settings, with_flags: Settings, per_file: bool) -> str:
    """The same for runs that were asked for alike."""
    return repr((settings_key(settings), settings_key(with_flags), per_file))


def corrections_key(corrections: Sequence[Correction]) -> str:
    has_drawings = any(isinstance(one, Drawing) for one in corrections)
    return to_json(corrections, "") if has_drawings else repr(corrections)


def _upgraded(entry: dict[str, Any], version: int) -> dict[str, Any]:
    """Earlier formats hold settings in theirs. Format 1 has no number, and names no model."""

    def parsed(text: str) -> Settings:
        return changed(Settings(), file.from_toml(text))

    if "request" in entry:
        *texts, per_file = ast.literal_eval(entry["request"])
        settings, with_flags = map(parsed, texts)
        if settings.size is None:  # it came from no run's file, which would say "none"
            settings = replace(settings, nuclei=None)
            with_flags = replace(with_flags, nuclei=None)
        entry["request"] = request_key(settings, with_flags, per_file)
    if "settings" in entry:
        entry["settings"] = settings_key(parsed(entry["settings"]))
        for named in (entry, *entry.get("rows", ())) if version == 1 else ():
            named["model"] = file.FIRST_MODEL
    return entry


def stamp(path: Path) -> str:
    """Changes when a file's content does, or the size or time of any file in a store."""
    if not path.is_dir():
        return digest(path)
    parts = [part.stat() for part in path.rglob("*") if part.is_file()]
    newest = max((part.st_mtime_ns for part in parts), default=0)
    return f"{sum(part.st_size for part in parts)} {newest}"


def digest(path: Path) -> str:
    with path.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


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

    @contextmanager
    def staging(self, name: str) -> Iterator[dict[str, Path]]:
        """Hidden paths for an image's outputs, by suffix. What is left there is removed."""
        paths = {suffix: self.hidden / f"{name}{suffix}" for suffix in SUFFIXES}
        try:
            for path in paths.values():
                remove(path)
            yield paths
        finally:
            for path in paths.values():
                remove(path)

    def read(self, path: Path) -> dict[str, Any]:
        if not path.exists():
            return {}
        entry = json.loads(path.read_bytes())
        version = entry.pop("format", 1)
        if version > FORMAT:
            raise ValueError(f"{self.out} was written by a newer version of napari-epartition")
        return entry if version == FORMAT else _upgraded(entry, version)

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
        present = (name for name in SUMMARIES if (self.out / name).exists())
        return [name for name in present if digest(self.out / name) not in run.get(name, ())]
