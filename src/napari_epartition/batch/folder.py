"""A run over many files, into one folder. Running it again resumes it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..corrections.file import read_corrections
from ..models.model import Model
from ..planning import needs
from ..planning.request import model_note
from ..runtime.monitor import within
from ..runtime.threads import in_threads
from ..runtime.words import counted
from ..settings import file
from ..settings.model_option import name_of, refer_to, to_run
from ..settings.options import Settings, changed, given, values_of
from .inputs import find_inputs, folded, output_names
from .ledger import GEOJSON, NEIGHBOURS, ROIS, Ledger, request_key, settings_key
from .one_file import Row, Source, Worker
from .shared import shared_settings, with_axes
from .summaries import publish, summarise

SIDE_BY_SIDE = 2**22  # pixels: smaller files get a core each, and larger ones all cores in turn


@dataclass(frozen=True, kw_only=True)
class Batch:
    inputs: Sequence[str | Path]
    out: Path
    settings: Settings = field(default_factory=Settings)
    flags: Mapping[str, Any] = field(default_factory=dict)  # these overrule settings and files
    corrections: Sequence[Path] = ()
    per_file: bool = False
    neighbours: bool = False
    rois: bool = False
    geojson: bool = False
    overwrite: bool = False


@dataclass(frozen=True)
class Outcome:
    rows: list[Row]  # of images.csv, for this run's inputs
    notes: list[str]
    errors: list[str]

    def summary(self) -> str:
        done = [row for row in self.rows if "error" not in row]
        regions = counted(sum(row["count"] for row in done), "region")
        images = counted(len({row["name"] for row in done}), "image")
        failed = len(self.rows) - len(done)
        return f"{regions} in {images}; {failed} failed" if failed else f"{regions} in {images}"


def run_batch(batch: Batch) -> Outcome:
    paths = find_inputs(batch.inputs)
    if not paths:
        raise ValueError(f"No images were found in {', '.join(map(str, batch.inputs))}")
    ledger = Ledger(batch.out)
    ledger.hidden.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(ledger.hidden / "lock", blocking=False, thread_local=False):
            settings = _shared_settings(batch, ledger, paths)
            return _segment_all(batch, ledger, paths, settings)
    except Timeout as error:
        raise RuntimeError(f"Another run is writing to {batch.out}") from error


def _shared_settings(batch: Batch, ledger: Ledger, paths: list[Path]) -> Settings:
    path = batch.out / "settings.toml"
    advice = "Choose another folder, or give --overwrite"
    if not batch.overwrite and (foreign := ledger.foreign_summaries()):
        raise FileExistsError(
            f"{batch.out / foreign[0]} exists, and is not as a run left it. {advice}"
        )
    asked = with_axes(paths, batch.settings, batch.flags)
    request = request_key(asked, changed(asked, batch.flags), batch.per_file)
    is_resumed = path.exists() and not batch.overwrite and ledger.records()
    earlier = Settings.load(path) if is_resumed else None
    if earlier and ledger.run().get("request") == request:
        settings = earlier
        if asked.axes and "axes" not in asked.from_image:
            settings = given(earlier, "axes", asked.axes, overrule="axes" in asked.overrule)
    else:
        settings = shared_settings(paths, asked, batch.flags, per_file=batch.per_file)
    if earlier and settings_key(earlier) != settings_key(settings):
        raise FileExistsError(
            f"{batch.out} holds results that were made with other settings. {advice}"
        )
    settings = replace(settings, model=_shared_model(batch, earlier))
    ledger.note_run(request=request)
    entries = values_of(settings) | refer_to(settings.model, batch.out)
    publish(ledger, path.name, lambda part: file.write(part, entries, overwrite=True))
    return settings


def _shared_model(batch: Batch, earlier: Settings | None) -> Model | str | None:
    """A folder keeps the model that it began with. A learnt one is copied into it."""
    model = to_run(changed(batch.settings, batch.flags).model)
    if earlier is None:
        return replace(model, path=None)
    if name_of(earlier.model) != model.name and (model.taught or isinstance(earlier.model, Model)):
        raise FileExistsError(
            f"{batch.out} holds results of the model {name_of(earlier.model)}, and not of "
            f"{model.name}. Choose another folder, or give --overwrite"
        )
    return earlier.model


def _sources(ledger: Ledger, paths: list[Path]) -> list[Source]:
    named = {Path(record["source"]): record["file_name"] for record in ledger.records()}
    named = {path: name for path, name in named.items() if path.exists()}
    folders = zip(*(path.parent.parts for path in (*paths, *named)), strict=False)
    shared_depth = len(list(takewhile(lambda parts: len(set(parts)) == 1, folders)))
    return [
        Source(path, Path(*path.parts[shared_depth:]).as_posix(), name)
        for path, name in zip(paths, output_names(paths, named, ledger), strict=True)
    ]


def _segment_all(batch: Batch, ledger: Ledger, paths: list[Path], settings: Settings) -> Outcome:
    sources = _sources(ledger, paths)
    loaded = [read_corrections(path) for path in batch.corrections]
    if len(dict(loaded)) < len(loaded):
        raise ValueError("Two files of corrections belong to the same image: give one of them")
    extras = {NEIGHBOURS: batch.neighbours, ROIS: batch.rois, GEOJSON: batch.geojson}
    worker = Worker(
        ledger=ledger,
        settings=settings,
        corrections=dict(loaded),
        names=frozenset(folded(source.name) for source in sources),
        extras=tuple(suffix for suffix, is_wanted in extras.items() if is_wanted),
        overwrite=batch.overwrite,
        corrected=set(),
    )
    rows = _rows_of(sources, worker)

    errors = [f"{row['image']}: {row['error']}" for row in rows if "error" in row]
    for path, (made_on, _) in zip(batch.corrections, loaded, strict=True):
        if made_on not in worker.corrected:
            errors.append(f"{path}: these corrections were made on none of the images")
    notes = [f"{row['image']}: {row['warnings']}" for row in rows if row.get("warnings")]
    if settings.model != batch.settings.model:
        notes.append(model_note(batch.settings.model, to_run(settings.model)))
    notes += summarise(ledger, settings, rows)
    return Outcome(rows, list(dict.fromkeys(filter(None, notes))), errors)


def _rows_of(sources: list[Source], worker: Worker) -> list[Row]:
    small_ones: list[list[Row] | None] = [None]
    if len(sources) > 1:
        memory = 2 * (needs.KEPT_PER_PIXEL + needs.WORK_PER_WORKING_PIXEL) * SIDE_BY_SIDE
        work = partial(worker, most_pixels=SIDE_BY_SIDE)
        small_ones = in_threads("Segmenting files", work, sources, memory)
    rows = []
    for source, done in zip(sources, small_ones, strict=True):
        with within(source.shown):
            rows += done or worker(source) or []
    return rows
