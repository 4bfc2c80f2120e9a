"""Open one image of a results folder with its labels, and write changes back."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import pandas as pd

from ..corrections.correction import Correction
from ..corrections.differences import drawings
from ..corrections.file import fingerprint, read_corrections, to_json
from ..engine.run import LABELS
from ..formats.read import read
from ..images.image import Image
from ..measurements.csv_file import ENCODING
from ..planning.guides import Guide, Guides
from ..planning.request import Request
from ..results.editing import replayed
from ..results.making import solved_again
from ..results.restoring import Kept, restored, run_anywhere
from ..results.segmentation import Segmentation
from ..runtime.files import whole_file
from ..settings.model_option import name_of
from ..settings.options import given
from ..store.stack import Stack
from . import advice, outputs
from .inputs import input_of
from .project import CORRECTIONS, DISCARDED, EXTRAS, TIFF, ZARR, Project, stamp
from .records import Record, parsed_settings
from .shared import request_for
from .summaries import summarise


def edited(project: Project, record: Record, suffixes: Iterable[str]) -> bool:
    """Whether any of these outputs has changed since it was written."""
    paths = {one: project.output(record.name, one) for one in suffixes if one in record.outputs}
    return any(path.exists() and stamp(path) != record.outputs[one] for one, path in paths.items())


def has_edited_labels(project: Project, record: Record) -> bool:
    return edited(project, record, (TIFF, ZARR))


def completed(project: Project, record: Record) -> Record:
    """With what earlier formats lack."""
    if record.means is not None or not record.rows:
        return record
    table = pd.read_csv(project.table_path(record.name), encoding=ENCODING, dtype={"image": str})
    return record.model_copy(update={"means": outputs.means_of(table)})


def corrections_of(project: Project, record: Record, made_on: str) -> list[Correction]:
    """None of them, if the image has other pixels now."""
    path = project.output(record.name, CORRECTIONS)
    if not path.exists():
        return list(record.unsaved_corrections)
    try:
        theirs, corrections = read_corrections(path)
    except ValueError as error:
        way_out = f"To make the image anew, {advice.DISCARD_CORRECTIONS}"
        raise ValueError(f"{error}. {way_out}") from error
    return corrections if theirs == made_on else []


def discard_corrections(project: Project, name: str) -> None:
    project.set_aside(project.output(name, CORRECTIONS), f"{name}{DISCARDED}")


def keep_corrections(
    project: Project, record: Record, corrections: Sequence[Correction], made_on: str
) -> Record:
    """Write them beside the image's results. Any that are dropped for it are set aside."""
    path = project.output(record.name, CORRECTIONS)
    if path.exists():
        theirs, earlier = read_corrections(path)
        if theirs != made_on:
            project.set_aside(path)
        elif earlier and not corrections:
            discard_corrections(project, record.name)
    if corrections:
        with whole_file(path) as part:
            part.write_text(to_json(corrections, made_on), "utf-8")
    written = stamp(path) if path.exists() else ""
    return record.model_copy(update={"corrections_stamp": written, "unsaved_corrections": []})


def _request(project: Project, record: Record, image: Image) -> Request:
    """As the image's results were made."""
    settings = parsed_settings(record.settings)
    shared = project.settings()
    if shared and name_of(shared.model) == record.model:
        settings = replace(settings, model=shared.model)
    if record.axes != image.axes:
        settings = given(settings, "axes", record.axes, overrule=True)
    return request_for(image, settings)


def _layer(project: Project, name: str, suffixes: Sequence[str], image: Image) -> Guide | None:
    path = next((path for one in suffixes if (path := project.output(name, one)).exists()), None)
    if path is None:
        return None
    data = read(path).data
    axes = "".join(axis for axis in image.standard_axes if image.sizes[axis] > 1 or axis in "YX")
    if data.ndim == len(image.standard_axes):
        axes = image.standard_axes
    if tuple(data.shape) != tuple(image.sizes[axis] for axis in axes):
        raise ValueError(f"{path.name} does not have the shape of its image")
    return Guide(path.name, data, axes)


def opened(
    project: Project, record: Record, image: Image, corrections: Sequence[Correction]
) -> Segmentation:
    """With exactly the labels that are in the folder."""
    request = _request(project, record, image)
    labels = _layer(project, record.name, (TIFF, ZARR), request.image)
    if labels is None:
        raise FileNotFoundError(f"The labels of {record.image} are missing: run the folder again")
    return restored(request, Guides(), Kept({LABELS: labels}, tuple(corrections)))


def with_edits_of_labels(
    project: Project, record: Record, image: Image, own: list[Correction], *, is_strict: bool
) -> list[Correction]:
    """The corrections, and further ones for whatever was changed in the file of labels.

    Unless ``is_strict``, a file that is no longer one of labels is passed over.
    """
    request = _request(project, record, image)
    try:
        labels = _layer(project, record.name, (TIFF, ZARR), request.image)
    except ValueError as error:
        if is_strict:
            raise ValueError(f"{error}. To make it anew, {advice.OVERWRITE}") from error
        return own
    if labels is None or request.model.name != record.model:  # every outline would differ
        return own
    made = run_anywhere(request, Guides(), own)
    return [*own, *drawings(made.labels, Stack(labels.data, labels.axes))]


def open_image(project: Project, name: str) -> Segmentation:
    record = project.record(name)
    if not record.rows:
        raise ValueError(record.error or f"{name} has no results: run the folder again")
    source = input_of(project, record)
    series = source.read()
    if source.stamp != record.stamp:
        raise ValueError(f"{record.image} has changed since it was segmented: run the folder again")
    image = series.get(record.series) or next(iter(series.values()))
    made_on = fingerprint(_request(project, record, image).image)
    corrections = corrections_of(project, record, made_on)
    if has_edited_labels(project, record):
        corrections = with_edits_of_labels(project, record, image, corrections, is_strict=True)
    return opened(project, record, image, corrections)


def write(
    project: Project, record: Record, made: Segmentation, made_on: str, extras: Collection[str]
) -> None:
    with project.staging(record.name) as staged:
        record = outputs.stage(made, record, staged, extras, "")
        record = keep_corrections(project, record, made.corrections, made_on)
        outputs.commit(project, record, staged, replace_edited=False)


def write_back(project: Project, name: str, first: Segmentation, now: Segmentation) -> None:
    """Put an image's corrections into its files and into the run's tables.

    ``first`` is as it was opened. If the user has tried other settings since, only the
    corrections go back: all images of a folder are segmented alike.
    """
    made = now
    if now.plan is not first.plan or now.settings.granularity != first.settings.granularity:
        made = solved_again(first, first.settings.granularity, now.corrections)
    _write_and_summarise(project, name, made)


def add_corrections(project: Project, name: str, corrections: Sequence[Correction]) -> None:
    """To the image as the folder has it now, if that is no longer as it was opened."""
    current = open_image(project, name)
    new = [one for one in corrections if one not in current.corrections]
    _write_and_summarise(project, name, replayed(current, new))


def version_of(project: Project, name: str) -> tuple[str, ...]:
    """Changes when anything writes the image's labels or its corrections."""
    paths = (project.output(name, suffix) for suffix in (TIFF, CORRECTIONS))
    record = project.record(name)
    return (record.settings, str(record.model), *(stamp(path) for path in paths if path.exists()))


def _write_and_summarise(project: Project, name: str, made: Segmentation) -> None:
    with project.locked():
        record = project.record(name)
        if record.rows and record.stamp != input_of(project, record).stamp:
            raise ValueError(f"{record.image} has changed: its corrections were not written back")
        extras = [one for one in EXTRAS if project.output(name, one).exists()]
        write(project, record, made, fingerprint(made.image), extras)
        summarise(project)


def exclude(project: Project, name: str, reason: str | None) -> None:
    """Leave an image out of the tables of regions and of conditions; with None, take it back in."""
    with project.locked():
        project.write(project.record(name).model_copy(update={"excluded": reason}))
        summarise(project)
