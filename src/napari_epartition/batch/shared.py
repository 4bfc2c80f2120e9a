"""One choice of content and size for all the files of a run, so that they are measured alike."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ..contours import choice
from ..contours.choice import Estimate
from ..contours.sample import Sample
from ..formats.read import stated
from ..images import boxes, units
from ..images.image import Image, is_ambiguous
from ..models.detector import HEADS
from ..planning import calibration, choosing, nuclei
from ..planning.guides import Guides
from ..planning.plan import Plan
from ..planning.request import Request
from ..planning.sampling import Samples
from ..runtime.errors import BAD_INPUT
from ..runtime.monitor import within
from ..runtime.threads import in_threads
from ..settings.kinds import AUTO
from ..settings.options import LENGTHS, Settings, changed, given
from . import advice
from .inputs import Input

FILES_ASKED = 8


class Asked(NamedTuple):
    request: Request
    estimates: list[Estimate]


def request_for(
    image: Image, settings: Settings, flags: Mapping[str, Any] | None = None
) -> Request:
    """Nobody watches a folder run, so it makes no guess at the axes."""
    shape = tuple(image.data.shape)
    if calibration.settle("axes", image, settings).value is None and is_ambiguous(shape):
        raise ValueError(
            f"The file does not say what the axes of its shape {shape} are: "
            f"{advice.GIVE_AXES}, such as {image.axis_letters} (T is time, Z depth and C channel)"
        )
    return Request.of(image, settings, flags)


def with_axes(inputs: list[Input], settings: Settings, flags: Mapping[str, Any]) -> Settings:
    """Given axes are for the stacks that state none. If there is no such stack, they overrule."""
    if "axes" not in flags:
        return settings
    images = filter(None, (stated(one.source.paths[0]) for one in inputs))
    fills_in = any(not one.axes and len(one.data.shape) == len(flags["axes"]) for one in images)
    return given(settings, "axes", flags["axes"], overrule=not fills_in)


def shared_settings(
    inputs: list[Input], settings: Settings, flags: Mapping[str, Any], *, per_file: bool
) -> Settings:
    """The settings of the whole run: those that fit a typical one of its files."""
    flags = {name: value for name, value in flags.items() if name != "axes"}
    _require_one_unit(inputs, settings, flags)
    asked = _ask(inputs, settings, flags, per_file=per_file)
    if not asked:
        return changed(settings, flags)
    # A size in physical units carries over to files with other pixel sizes.
    requests = [one.request for one in asked]
    reference = max(requests, key=lambda one: (one.image.unit == "µm", bool(one.image.unit)))
    estimates = [
        estimate._replace(size=estimate.size * _zoom(request.image, reference.image))
        for request, found in asked
        for estimate in found
    ]
    shared = choosing.decide(reference, estimates) if estimates else reference.settings
    if not per_file and nuclei.are_open(shared):
        shared = _with_nuclei(
            replace(reference, settings=shared), reference.settings, asked, estimates
        )

    # What the user gave holds for the other files too, whether or not this one needed it.
    if settings.axes and "axes" not in settings.from_image:
        shared = given(shared, "axes", settings.axes, overrule="axes" in settings.overrule)
    if "spacing" in flags:
        return given(shared, "spacing", flags["spacing"], overrule=True)
    ratio = units.factor(settings.unit, shared.unit)
    if settings.spacing and ratio and "spacing" not in settings.from_image:
        spacing = tuple(step * ratio for step in settings.spacing)
        return given(shared, "spacing", spacing, overrule="spacing" in settings.overrule)
    return shared


def _with_nuclei(
    reference: Request, open_: Settings, asked: list[Asked], estimates: list[Estimate]
) -> Settings:
    """``reference`` has the run's content and size, and ``open_`` is what was asked for."""
    shared = reference.settings
    stains = []
    if shared.nuclei is not None or nuclei.may_be_found(open_, shared.content, estimates):
        for request, _ in asked:
            ratio = (
                _zoom(request.image, reference.image) * reference.image.pixel / request.image.pixel
            )
            own = replace(request.settings, content=shared.content, size=(shared.size or 0) / ratio)
            request = replace(request, settings=own)
            sample = Samples(request).of_frame(request.image.sizes["T"] // 2)
            if sample.shows_something():
                found = nuclei.survey(request, sample, Guides())
                stains += [stain._replace(size=stain.size * ratio) for stain in found]
    return nuclei.decide(reference, stains)


def _require_one_unit(inputs: list[Input], settings: Settings, flags: Mapping[str, Any]) -> None:
    has_lengths = not {"spacing", *LENGTHS}.isdisjoint(flags)
    if has_lengths and not (units.symbol(settings.unit) or "unit" in flags):
        images = (stated(one.source.paths[0]) for one in inputs)
        used = sorted({image.unit for image in images if image and image.unit})
        if len(used) > 1:
            listed = ", ".join(used)
            raise ValueError(f"The files have different units ({listed}): {advice.GIVE_UNIT}")


def _zoom(image: Image, reference: Image) -> float:
    """What turns a length in one image's pixels into the other's."""
    ratio = units.factor(image.unit, reference.unit)
    return ratio * image.pixel / reference.pixel if ratio else 1


def _ask(
    inputs: list[Input], settings: Settings, flags: Mapping[str, Any], *, per_file: bool
) -> list[Asked]:
    """A sample of the files, each with its estimates on what the settings leave open.

    It goes by their content, and passes over blank ones. So neither their order, nor their names,
    nor the number of blanks has any effect.
    """
    asked: list[Asked] = []
    blank: list[Asked] = []
    frames_each = math.ceil(choosing.FRAMES_ASKED / min(len(inputs), FILES_ASKED))
    stamps = in_threads("Reading the files", lambda one: one.stamp, inputs)
    for _, one in sorted(dict(zip(stamps, inputs, strict=True)).items()):
        # A bad file is reported, with its reason, when its turn comes.
        with suppress(*BAD_INPUT), within(one.shown):
            first_series, *_ = one.read().values()
            request = request_for(first_series, settings, flags)
            samples = Samples(request)
            times = boxes.spread(request.image.sizes["T"], frames_each)
            shown = [time for time in times if per_file or samples.of_frame(time).shows_something()]
            estimates = []
            if choosing.is_open(request.settings) and not per_file:
                for time in shown or ([] if blank else times[:1]):
                    estimates += choosing.estimate(request, samples.of_frame(time))
            if shown and _sees_something(estimates):
                asked.append(Asked(request, estimates))
            elif not blank:
                blank.append(Asked(request, estimates))
        if len(asked) == FILES_ASKED:
            break
    return asked or blank


def _sees_something(estimates: list[Estimate]) -> bool:
    return not estimates or max(one.evidence for one in estimates) >= choice.NOTHING_SEEN


def misfit(plan: Plan, sample: Sample) -> str:
    """A warning, if the image by itself would clearly get another content or size."""
    if plan.content not in HEADS or plan.model.taught:
        return ""
    for size in (plan.size, None):  # one look at the given size mostly settles it
        estimates = choice.estimate_scales(plan.model.detector, sample, size)
        own = choice.best_estimate(estimates, AUTO)
        is_seen = own.evidence >= choice.NOTHING_SEEN
        is_similar = 1 / choosing.OTHER_SIZE < own.size / plan.size < choosing.OTHER_SIZE
        if is_seen and is_similar and own.content == plan.content:
            return ""
    if not is_seen:
        return ""
    looks = (
        f"{own.content} of about {own.size * plan.image.pixel:.3g} {plan.settings.unit or 'units'}"
    )
    return f"The run's content and size may not suit this image, which looks like {looks}."
