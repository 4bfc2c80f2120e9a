"""Bring one input's results up to date."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ..corrections.correction import Correction
from ..corrections.file import fingerprint
from ..images.image import Image
from ..planning import choosing, limits
from ..planning.guides import Guides
from ..planning.request import Request
from ..planning.sampling import sample_of
from ..results.editing import replayed
from ..results.making import run
from ..results.segmentation import Segmentation
from ..runtime.errors import BAD_INPUT
from ..runtime.version import VERSION
from ..settings.model_option import name_of
from ..settings.options import Settings
from . import advice, outputs, reviewing
from .departures import Legacy
from .inputs import Input, folded, tagged
from .project import CORRECTIONS, EXTRAS, OUTPUTS, OVERLAY, REGIONS, SET_ASIDE, ZARR, Project, stamp
from .records import Record, settings_key
from .shared import misfit, request_for

WELL_SUPPORTED = 0.8


@dataclass(frozen=True, kw_only=True)
class Worker:
    project: Project
    settings: Settings
    records: Mapping[str, Record]  # as the run found them
    names: frozenset[str]  # of all inputs, folded
    given: Mapping[str, Sequence[Correction]]  # corrections, by the fingerprint of their image
    legacy: Legacy
    extras: tuple[str, ...]  # the suffixes of the further outputs that were asked for
    overwrite: bool
    discard_corrections: bool
    before_writing: Callable[[], object]
    # What the run comes to.
    met: set[str] = field(default_factory=set)  # fingerprints
    done: list[str] = field(default_factory=list)  # names
    failed: list[Record] = field(default_factory=list)
    series: dict[str, list[str]] = field(default_factory=dict)  # names, by that of their input
    notes: list[str] = field(default_factory=list)

    def __call__(self, given: Input, most_pixels: float = math.inf) -> bool:
        """False if the image has more pixels, and is left for later."""
        whole = self._record(given, "")
        try:
            if self._is_settled(whole, given):
                self._keep(whole)
                return True
            series = given.read()
        except BAD_INPUT as error:  # one bad file never ends a run
            self._fail(whole, error)
            return True
        if any(math.prod(image.label_shape) > most_pixels for image in series.values()):
            return False
        records = [self._record(given, key) for key in series] if len(series) > 1 else [whole]
        has_failed = False
        for record, image in zip(records, series.values(), strict=True):
            try:
                self._update(record, given, image)
            except BAD_INPUT as error:
                self._fail(record, error)
                has_failed = True
        if not has_failed:
            self.series[given.name] = [record.name for record in records]
        return True

    def _record(self, given: Input, series: str) -> Record:
        """The folder's, with where the input is now."""
        name = given.name
        shown = given.shown
        if series:
            name = f"{name}_{series}"
            name = tagged(name, shown) if folded(name) in self.names else name
            shown = f"{shown} [{series}]"
        source = given.source
        place = {
            "image": shown,
            "series": series,
            "sources": list(map(self.project.relative, source.paths)),
            "along": source.along,
            "fields": source.fields,
        }
        return self.records.get(name, Record(name=name)).model_copy(update=place)

    def _fail(self, record: Record, error: Exception) -> None:
        message = str(error) or type(error).__name__
        for path in (*self.project.sources_of(record), self.project.folder.resolve()):
            message = message.replace(f"{path.parent}{os.sep}", "")
        self.failed.append(record.model_copy(update={"error": message}))

    def _keep(self, record: Record) -> None:
        record = record.model_copy(update={"error": ""})
        if record != self.records[record.name] or record.means is None:
            self.project.write(reviewing.completed(self.project, record))
        self.done.append(record.name)

    def _is_stale(self, record: Record, given: Input) -> bool:
        made_from = (record.stamp, record.settings, record.model)
        return made_from != (given.stamp, settings_key(self.settings), name_of(self.settings.model))

    def _is_settled(self, record: Record, given: Input) -> bool:
        """Whether all is as it should be, which is mostly known without reading the image."""
        project = self.project
        name = record.name
        asks_for_axes = self.settings.axes and "axes" not in self.settings.from_image
        if asks_for_axes and record.axes != self.settings.axes:
            return False
        if name in self.records and list(self.records[name].along) != list(record.along):
            return False
        return (
            self._is_whole(record, given)
            and not self.given
            and project.labels_suffix(name) is not None
        )

    def _is_whole(self, record: Record, given: Input) -> bool:
        project = self.project
        path = project.output(record.name, CORRECTIONS)
        if not record.rows or self._is_stale(record, given):
            return False
        if self.discard_corrections and (path.exists() or record.unsaved_corrections):
            return False
        if record.corrections_stamp != (stamp(path) if path.exists() else ""):
            return False
        wanted = {REGIONS, OVERLAY, *self.extras, *record.outputs}
        if not all(project.output(record.name, suffix).exists() for suffix in wanted):
            return False
        if not project.table_path(record.name).exists():
            return False
        if self.overwrite:  # what a stopped run has already made anew need not be made again
            return record.version == VERSION and not reviewing.edited(project, record, OUTPUTS)
        return not reviewing.has_edited_labels(project, record)

    def _update(self, record: Record, given: Input, image: Image) -> None:
        project = self.project
        request = request_for(image, self.settings)
        made_on = fingerprint(request.image)
        self.met.add(made_on)
        own = [] if self.discard_corrections else self._corrections(record, given, image, made_on)
        added = [one for one in self.given.get(made_on, ()) if one not in own]
        is_stale = self._is_stale(record, given) or record.axes != request.image.axes
        has_labels = project.labels_suffix(record.name) is not None
        if has_labels and not (is_stale or added) and self._is_whole(record, given):
            self._keep(record)
            return
        self._refuse_to_replace(record, is_stale)

        is_same_file = record.stamp == given.stamp and record.axes == request.image.axes
        is_same_image = is_same_file or record.fingerprint == made_on
        is_painted = record.rows and is_same_image and reviewing.has_edited_labels(project, record)
        if is_painted and not self.discard_corrections:
            own = reviewing.with_edits_of_labels(
                project, record, image, own, is_strict=not self.overwrite
            )
        if record.corrections_stamp and not (is_same_image or self.discard_corrections):
            self.notes.append(
                f"{record.image} has other pixels or axes now. Its earlier corrections wait in "
                f"{SET_ASIDE}/ for the image that they were made on."
            )
        if record.rows and has_labels and record.model != request.model.name and not self.overwrite:
            self._measure_again(record, image, own, added, made_on)
        else:
            made_from = {
                "stamp": given.stamp,
                "fingerprint": made_on,
                "settings": settings_key(self.settings),
                "axes": request.image.axes,
            }
            record = record.model_copy(update=made_from)
            excluded = self.legacy.exclusions.get(record.identity, record.excluded)
            if is_same_file:  # two files may have one content
                excluded = record.excluded
            record = record.model_copy(update={"excluded": excluded})
            self._make(record, request, [*own, *added], made_on)
        self.done.append(record.name)

    def _corrections(
        self, record: Record, given: Input, image: Image, made_on: str
    ) -> list[Correction]:
        """Its own; or for pixels that are new under this name, those that they had before."""
        own = reviewing.corrections_of(self.project, record, made_on)
        if (
            own
            or made_on == record.fingerprint
            or (record.stamp == given.stamp and not record.fingerprint)
        ):
            return own
        own = self.legacy.take(made_on)
        earlier = self.legacy.gone.get(record.model_copy(update={"stamp": given.stamp}).identity)
        if earlier and earlier.rows and reviewing.has_edited_labels(self.project, earlier):
            return reviewing.with_edits_of_labels(
                self.project, earlier, image, own, is_strict=False
            )
        return own

    def _refuse_to_replace(self, record: Record, is_stale: bool) -> None:
        was_cut_short = record.name in self.records and not record.rows and not record.error
        paths = (self.project.output(record.name, suffix) for suffix in OUTPUTS)
        present = [path for path in paths if path.exists()]
        if is_stale and present and not (self.overwrite or was_cut_short):
            raise FileExistsError(
                f"{present[0].name} exists, and was not made from this file as it is now, with "
                f"these settings. To replace it, {advice.OVERWRITE}"
            )

    def _extras_of(self, record: Record) -> set[str]:
        present = {one for one in EXTRAS if self.project.output(record.name, one).exists()}
        return present | set(self.extras)

    def _measure_again(
        self,
        record: Record,
        image: Image,
        own: list[Correction],
        added: list[Correction],
        made_on: str,
    ) -> None:
        """The labels of an earlier model stay, and all else follows them."""
        made = replayed(reviewing.opened(self.project, record, image, own), added)
        self.before_writing()
        if self.discard_corrections:
            reviewing.discard_corrections(self.project, record.name)
        reviewing.write(self.project, record, made, made_on, self._extras_of(record))

    def _make(
        self, record: Record, request: Request, corrections: list[Correction], made_on: str
    ) -> None:
        project = self.project
        if name_of(self.settings.model) != request.model.name:
            raise FileExistsError(
                f"The folder's results were made with the model {self.settings.model}, and this "
                f"version has {request.model.name}. Choose another folder. Or, to make them all "
                f"anew, {advice.OVERWRITE}"
            )
        was_damaged = record.name in self.records and not self.records[record.name].sources
        with project.staging(record.name) as staged:  # a run that fails or stops replaces nothing
            is_large = limits.is_large(math.prod(request.image.label_shape))
            made = run(request, Guides(), corrections, staged[ZARR] if is_large else None)
            note = ""
            if not choosing.is_open(request.settings) and _may_be_a_misfit(made):
                middle = made.frames[len(made.frames) // 2].plan.frame
                note = misfit(made.plan, sample_of(middle, made.plan.content, Guides()))
            record = record.model_copy(update={"model": request.model.name})
            record = outputs.stage(made, record, staged, self._extras_of(record), note)
            self.before_writing()
            if was_damaged:  # nobody knows whether they were edited
                for suffix in OUTPUTS:
                    project.set_aside(project.output(record.name, suffix))
            if self.discard_corrections:
                reviewing.discard_corrections(project, record.name)
            record = reviewing.keep_corrections(project, record, corrections, made_on)
            outputs.commit(project, record, staged, replace_edited=self.overwrite)


def _may_be_a_misfit(made: Segmentation) -> bool:
    """A well supported result has about the right content and size."""
    return not all(report.support > WELL_SUPPORTED for report in made.reports)
