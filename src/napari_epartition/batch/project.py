"""A results folder: where its files lie, and its records of what they were made from."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ..runtime.files import remove, whole_file
from ..runtime.words import natural
from ..settings.options import Settings
from .records import Record, Run, parse_record, parse_run

HIDDEN = ".epartition"
SET_ASIDE = "removed"  # the outputs of images that are gone, and corrections that were discarded
THUMBNAILS = "thumbnails"
TIFF = "_labels.tif"
ZARR = "_labels.ome.zarr"
NUCLEI = "_nuclei.tif"
NUCLEI_ZARR = "_nuclei.ome.zarr"
REGIONS = "_regions.csv"
NEIGHBOURS = "_neighbours.csv"
OVERLAY = "_overlay.jpg"
THUMBNAIL = "_thumbnail.jpg"
ROIS = "_rois.zip"
GEOJSON = "_outlines.geojson"
CORRECTIONS = "_corrections.json"  # the user's, and so not among the outputs
DISCARDED = "_discarded.json"  # corrections that no later run takes up again
EXTRAS = (NEIGHBOURS, ROIS, GEOJSON)
OUTPUTS = (REGIONS, *EXTRAS, OVERLAY, THUMBNAIL, NUCLEI, NUCLEI_ZARR, TIFF, ZARR)
SETTINGS = "settings.toml"
SUMMARIES = (SETTINGS, "regions.csv", "images.csv", "summary.csv", "index.html")
RECORD = ".image.json"


def is_output(path: Path) -> bool:
    if path.parent.name in (SET_ASIDE, THUMBNAILS) and (path.parent.parent / HIDDEN).exists():
        return True
    names = (path.name.removesuffix(suffix) for suffix in OUTPUTS if path.name.endswith(suffix))
    return any(Project(path.parent).record_path(name).exists() for name in names)


def stamp(path: Path) -> str:
    """Changes when a file's content does, or that of any file in a store."""
    if not path.is_dir():
        with path.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    parts = sorted(part for part in path.rglob("*") if part.is_file())
    digest = hashlib.sha256()
    for part in parts:
        digest.update(os.fsencode(part.relative_to(path).as_posix()))
        digest.update(stamp(part).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def hidden(self) -> Path:
        return self.folder / HIDDEN

    def output(self, name: str, suffix: str) -> Path:
        folder = self.folder / THUMBNAILS if suffix == THUMBNAIL else self.folder
        return folder / f"{name}{suffix}"

    def labels_suffix(self, name: str) -> str | None:
        return next((one for one in (TIFF, ZARR) if self.output(name, one).exists()), None)

    def record_path(self, name: str) -> Path:
        return self.hidden / f"{name}{RECORD}"

    def table_path(self, name: str) -> Path:
        """A copy of an image's table, for the run's own: the user may edit the other."""
        return self.hidden / f"{name}.image.csv"

    def relative(self, path: Path) -> str:
        """On another drive, only the name can be kept."""
        if path.drive != self.folder.absolute().drive:
            return path.name
        return Path(
            os.path.relpath(path.parent.resolve(), self.folder.resolve()), path.name
        ).as_posix()

    def sources_of(self, record: Record) -> tuple[Path, ...]:
        folder = self.folder.resolve()
        return tuple(Path(os.path.normpath(folder / source)) for source in record.sources)

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.hidden.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.hidden / "lock", timeout=2, thread_local=False):
                yield
        except Timeout as error:
            raise BlockingIOError(f"Another run is writing to {self.folder}") from error

    @contextmanager
    def staging(self, name: str) -> Iterator[dict[str, Path]]:
        """Hidden paths for an image's outputs, by suffix. What is left there is removed."""
        paths = {suffix: self.hidden / f"{name}{suffix}" for suffix in OUTPUTS}
        try:
            for path in paths.values():
                remove(path)
            yield paths
        finally:
            for path in paths.values():
                remove(path)

    def set_aside(self, path: Path, name: str = "") -> None:
        """Out of the results, but not lost."""
        if path.exists():
            target = self.folder / SET_ASIDE / (name or path.name)
            target.parent.mkdir(exist_ok=True)
            while target.exists():
                target = target.with_name(f"newer_{target.name}")
            path.rename(target)

    def records(self) -> dict[str, Record]:
        """By name. A damaged one has nothing but that, so its image is made anew."""
        names = (path.name.removesuffix(RECORD) for path in self.hidden.glob(f"*{RECORD}"))
        return {name: self.record(name) for name in sorted(names, key=natural)}

    def record(self, name: str) -> Record:
        try:
            return parse_record(self.record_path(name).read_bytes())
        except ValueError, KeyError:
            return Record(name=name)

    def write(self, record: Record) -> None:
        _write_json(self.record_path(record.name), record)

    def run(self) -> Run | None:
        """None if it is damaged."""
        path = self.hidden / "run.json"
        try:
            return parse_run(path.read_bytes()) if path.exists() else Run()
        except ValueError, KeyError:
            return None

    def write_run(self, run: Run) -> None:
        _write_json(self.hidden / "run.json", run)

    def settings(self) -> Settings | None:
        path = self.folder / SETTINGS
        return Settings.load(path) if path.exists() else None

    def changed_summaries(self, run: Run) -> list[str]:
        """Those that no run wrote, or that were changed since."""
        present = (name for name in SUMMARIES if (self.folder / name).exists())
        return [
            one for one in present if stamp(self.folder / one) not in run.summaries.get(one, ())
        ]


def _write_json(path: Path, entry: Record | Run) -> None:
    with whole_file(path) as part:  # json, unlike pydantic, writes names that are no valid text
        part.write_text(json.dumps(entry.model_dump()), "ascii")
