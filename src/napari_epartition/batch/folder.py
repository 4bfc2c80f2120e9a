"""A run over many files, into one folder. Running it again resumes it."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..corrections.correction import Correction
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
from . import advice, departures
from .inputs import Input, find_sources, folded, input_of, name_inputs
from .layout import read_layout
from .one_image import Worker
from .pattern import Pattern
from .project import GEOJSON, NEIGHBOURS, ROIS, SETTINGS, Project
from .records import Record, Run, request_key, settings_key
from .shared import shared_settings, with_axes
from .summaries import check_column_names, publish, summarise

SIDE_BY_SIDE = 2**22  # pixels: smaller files get a core each, and larger ones all cores in turn
ADVICE = f"Choose another folder, or {advice.OVERWRITE}"


@dataclass(frozen=True, kw_only=True)
class Batch:
    inputs: Sequence[str | Path]
    out: Path
    settings: Settings = field(default_factory=Settings)
    flags: Mapping[str, Any] = field(default_factory=dict)  # these overrule settings and files
    pattern: str | None = None  # None keeps that of the folder's earlier runs
    layout: Path | None = None  # likewise
    corrections: Sequence[Path] = ()
    # Further corrections, by the fingerprint of their image, which need not be in the run.
    offered: Mapping[str, Sequence[Correction]] = field(default_factory=dict)
    per_file: bool = False
    neighbours: bool = False
    rois: bool = False
    geojson: bool = False
    overwrite: bool = False
    discard_corrections: bool = False


@dataclass(frozen=True)
class Outcome:
    records: list[Record]  # of this run's images that have their results
    notes: list[str]
    errors: list[str]

    def summary(self) -> str:
        regions = sum(row["count"] for record in self.records for row in record.rows)
        text = f"{counted(regions, 'region')} in {counted(len(self.records), 'image')}"
        return f"{text}; {len(self.errors)} failed" if self.errors else text


def run_batch(batch: Batch) -> Outcome:
    project = Project(batch.out)
    earlier = project.run()
    run = _with_columns(batch, (earlier or Run()).model_copy())
    sources, notes = find_sources(batch.inputs, run.pattern)
    inputs = list(map(Input, sources))
    with project.locked():
        changed_by_hand = project.changed_summaries(project.run() or Run())
        if earlier and changed_by_hand and not batch.overwrite:
            path = batch.out / changed_by_hand[0]
            raise FileExistsError(f"{path} exists, and is not as a run left it. {ADVICE}")
        records = project.records()
        name_inputs(inputs, project, records)
        settings = _settings(batch, project, inputs, run, is_resumed=bool(records))
        outcome = _segment_all(batch, project, inputs, records, settings, run)
    return replace(outcome, notes=[*notes, *outcome.notes])


def _with_columns(batch: Batch, run: Run) -> Run:
    if batch.pattern is not None:
        run.pattern = batch.pattern
    fields = Pattern(run.pattern).columns if run.pattern else []
    if batch.layout:
        run.layout = read_layout(batch.layout, [*fields, "image"])
    check_column_names([*fields, *run.layout.columns])
    return run


def _settings(
    batch: Batch, project: Project, inputs: list[Input], run: Run, *, is_resumed: bool
) -> Settings:
    """Those of the whole run. Notes in ``run`` how they were asked for."""
    asked = with_axes(inputs, batch.settings, batch.flags)
    request = request_key(asked, changed(asked, batch.flags), batch.per_file)
    earlier = project.settings() if is_resumed and not batch.overwrite else None
    if earlier and run.request == request:
        settings = earlier
        if asked.axes and "axes" not in asked.from_image:
            settings = given(earlier, "axes", asked.axes, overrule="axes" in asked.overrule)
    else:
        settings = shared_settings(inputs, asked, batch.flags, per_file=batch.per_file)
    if earlier and settings_key(earlier) != settings_key(settings):
        raise FileExistsError(
            f"{batch.out} holds results that were made with other settings. {ADVICE}"
        )
    run.request = request
    run.per_file = batch.per_file
    return replace(settings, model=_shared_model(batch, earlier))


def _shared_model(batch: Batch, earlier: Settings | None) -> Model | str | None:
    """A folder keeps the model that it began with. A learnt one is copied into it."""
    model = to_run(changed(batch.settings, batch.flags).model)
    if earlier is None:
        return replace(model, path=None)
    if name_of(earlier.model) != model.name and (model.taught or isinstance(earlier.model, Model)):
        raise FileExistsError(
            f"{batch.out} holds results of the model {name_of(earlier.model)}, and not of "
            f"{model.name}. {ADVICE}"
        )
    return earlier.model


@dataclass
class _Announcement:
    """Writes the run's settings before its first result: a run that makes none changes nothing."""

    project: Project
    settings: Settings
    run: Run
    is_made: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self) -> None:
        with self._lock:
            if not self.is_made:
                self.project.write_run(self.run)
                model = refer_to(self.settings.model, self.project.folder)
                entries = values_of(self.settings) | model
                publish(self.project, SETTINGS, partial(file.write, values=entries, overwrite=True))
                self.is_made = True


def _segment_all(
    batch: Batch,
    project: Project,
    inputs: list[Input],
    records: dict[str, Record],
    settings: Settings,
    run: Run,
) -> Outcome:
    loaded = [read_corrections(path) for path in batch.corrections]
    if len(dict(loaded)) < len(loaded):
        raise ValueError("Two files of corrections belong to the same image: give one of them")
    gone = departures.find(project, records, inputs)
    if batch.overwrite:
        inputs = [*inputs, *_made_otherwise(project, records, inputs, settings)]
    extras = {NEIGHBOURS: batch.neighbours, ROIS: batch.rois, GEOJSON: batch.geojson}
    announce = _Announcement(project, settings, run)
    worker = Worker(
        project=project,
        settings=settings,
        records=records,
        names=frozenset(folded(one.name) for one in inputs),
        given={**batch.offered, **dict(loaded)},
        legacy=departures.Legacy.of(project, run, records, gone),
        extras=tuple(suffix for suffix, is_wanted in extras.items() if is_wanted),
        overwrite=batch.overwrite,
        discard_corrections=batch.discard_corrections,
        before_writing=announce,
    )
    notes = []
    try:
        _work_through(inputs, worker)
        if worker.done:
            announce()
            gone += departures.lost_series(project, records, worker.series)
            notes += departures.see_off(project, gone)
            worker.legacy.clear_up(project, worker.done)
    finally:  # the tables are true after Cancel too
        if worker.done or announce.is_made:
            announce()
            for record in worker.failed:
                departures.note_failure(project, record)
            notes += summarise(project)
    return _outcome(batch, worker, [made_on for made_on, _ in loaded], notes)


def _made_otherwise(
    project: Project, records: dict[str, Record], inputs: list[Input], settings: Settings
) -> list[Input]:
    """The folder's other images, which must follow if its settings change."""
    wanted = (settings_key(settings), name_of(settings.model))
    others = {}
    for record in records.values():
        if record.rows and (record.settings, record.model) != wanted:
            other = input_of(project, record)
            if other.source.paths[0].exists():
                others[other.name] = other
    own = {one.name for one in inputs}
    return [other for name, other in others.items() if name not in own]


def _work_through(inputs: list[Input], worker: Worker) -> None:
    are_done = [False]
    if len(inputs) > 1:
        memory = 2 * (needs.KEPT_PER_PIXEL + needs.WORK_PER_WORKING_PIXEL) * SIDE_BY_SIDE
        work = partial(worker, most_pixels=SIDE_BY_SIDE)
        are_done = in_threads("Segmenting files", work, inputs, memory)
    for one, is_done in zip(inputs, are_done, strict=True):
        if not is_done:
            with within(one.shown):
                worker(one)


def _outcome(batch: Batch, worker: Worker, made_on: list[str], notes: list[str]) -> Outcome:
    errors = sorted(f"{record.image}: {record.error}" for record in worker.failed)
    for path, mark in zip(batch.corrections, made_on, strict=True):
        if mark not in worker.met:
            errors.append(f"{path}: these corrections were made on none of the images")
    records = list(map(worker.project.record, sorted(worker.done)))
    warnings = [
        f"{one.image}: {row['warnings']}" for one in records for row in one.rows if row["warnings"]
    ]
    if worker.settings.model != batch.settings.model:
        warnings.append(model_note(batch.settings.model, to_run(worker.settings.model)))
    return Outcome(
        records, list(dict.fromkeys(filter(None, [*warnings, *worker.notes, *notes]))), errors
    )
