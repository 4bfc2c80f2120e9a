"""What a results folder notes of each image and of the run, and how earlier formats are read."""

import ast
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from ..corrections.correction import Correction
from ..settings import file
from ..settings.options import Settings, changed, given, values_of
from .layout import Layout

FORMAT = 3

type Row = dict[str, Any]  # of images.csv


class NewerFormat(RuntimeError):
    pass


class Record(BaseModel):
    """Of one image. Without rows, its outputs were being replaced when the run stopped."""

    format: int = FORMAT
    name: str  # that its outputs begin with
    image: str = ""  # as the tables call it
    sources: list[str] = []  # from the results folder
    along: dict[str, list[str]] = {}  # see `Source`
    series: str = ""
    fields: dict[str, str] = {}
    # What it was made from.
    stamp: str = ""
    fingerprint: str = ""  # of its pixels
    settings: str = ""
    model: str | None = None
    axes: str | None = None
    version: str = ""
    corrections_stamp: str = ""
    outputs: dict[str, str] = {}  # their stamps, by suffix
    rows: list[Row] = []
    # By column: the number of cells with a value, and their mean.
    means: dict[str, tuple[int, float]] | None = None
    error: str = ""  # of the latest run
    excluded: str | None = None  # why
    unsaved_corrections: list[Correction] = []  # which earlier formats kept only here

    @property
    def identity(self) -> str:
        """The same under any name."""
        return f"{self.stamp} {self.series}"


class Run(BaseModel):
    format: int = FORMAT
    request: str = ""
    pattern: str = ""
    layout: Layout = Layout()
    per_file: bool = False
    exclusions: dict[str, str] = {}  # of images that are gone, by `Record.identity`
    summaries: dict[str, list[str]] = {}  # the stamps that each has had lately


def settings_key(settings: Settings) -> str:
    """What all the results in a folder share besides the model. Axes differ from file to file."""
    shared = given(replace(settings, model=None), "axes", None, overrule=False)
    return file.to_toml(values_of(shared))


def request_key(settings: Settings, with_flags: Settings, per_file: bool) -> str:
    """The same for runs that were asked for alike."""
    return repr((settings_key(settings), settings_key(with_flags), per_file))


def parsed_settings(text: str) -> Settings:
    return changed(Settings(), file.from_toml(text))


def _entry(content: bytes) -> tuple[dict[str, Any], int]:
    """Format 1 has no number."""
    entry = json.loads(content)
    if not isinstance(entry, dict):
        raise ValueError("it is no record")
    version = entry.pop("format", 1)
    if version > FORMAT:
        raise NewerFormat("The results folder was written by a newer version of napari-epartition")
    return entry, version


def parse_record(content: bytes) -> Record:
    entry, version = _entry(content)
    if version < FORMAT:
        _migrate_record(entry, version)
    return Record.model_validate(entry)


def _migrate_record(entry: dict[str, Any], version: int) -> None:
    rows = entry.get("rows", [])
    if version == 1:
        for named in (entry, *rows):
            named["model"] = file.FIRST_MODEL
    entry["settings"] = settings_key(parsed_settings(entry["settings"]))
    entry["sources"] = [entry["source"]]  # absolute, until the next run finds the image
    entry["image"] = rows[0]["image"] if rows else entry["name"]
    entry["series"] = (
        entry["image"].rpartition(" [")[2][:-1] if entry["name"] != entry["file_name"] else ""
    )
    entry["unsaved_corrections"] = _corrections_from(entry["corrections"])
    entry["version"], *stamps = entry.get("outputs") or [""]
    is_tiff = stamps and " " not in stamps[0]
    entry["outputs"] = {"_labels.tif": stamps[0]} if is_tiff else {}


def _corrections_from(text: str) -> Sequence[Correction]:
    """From their ``repr``."""
    calls = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call))
    return [
        Correction(**{str(one.arg): ast.literal_eval(one.value) for one in call.keywords})
        for call in calls
    ]


def parse_run(content: bytes) -> Run:
    entry, version = _entry(content)
    if version == FORMAT:
        return Run.model_validate(entry)
    *texts, per_file = ast.literal_eval(entry.pop("request"))
    settings, with_flags = map(parsed_settings, texts)
    if settings.size is None:  # it came from no run's file, which would say "none"
        settings = replace(settings, nuclei=None)
        with_flags = replace(with_flags, nuclei=None)
    request = request_key(settings, with_flags, per_file)
    return Run(request=request, per_file=per_file, summaries=entry)
