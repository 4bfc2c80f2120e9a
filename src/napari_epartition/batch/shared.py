"""One choice of content and size for all the files of a run, so that they are measured alike."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..contours import choice
from ..contours.choice import Estimate
from ..contours.sample import Sample
from ..images import boxes, units
from ..images.image import Image
from ..images.read import read_all, stated
from ..models.detector import HEADS
from ..pipeline import choosing
from ..pipeline.fitting import Fitted, fit
from ..pipeline.guides import Guides
from ..pipeline.settings import AUTO, LENGTHS, Settings
from ..runtime.monitor import within

FILES_ASKED = 8
SIZE_TOLERANCE = 1.6  # the detector works well within this factor of the size that it is given


def fit_file(image: Image, settings: Settings, changes: Mapping[str, Any]) -> Fitted:
    axes_alone = Settings(axes=settings.axes, axes_for=settings.axes_for)
    guess = fit(replace(image, spacing=None, unit=None), axes_alone, {})
    if guess.guessed:
        raise ValueError(
            f"The file does not say what the axes of its shape {tuple(image.data.shape)} are. "
            f"Give --axes, such as {guess.image.axes} (T is time, Z depth and C channel)"
        )
    return fit(image, settings, changes)


def with_axes(paths: list[Path], settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Given axes are for the stacks that state none. If there is no such stack, they overrule."""
    if "axes" not in changes:
        return replace(settings, axes_for=changes.get("axes_for", settings.axes_for))
    bare = any(
        i and i.axes is None and len(i.data.shape) == len(changes["axes"])
        for i in map(stated, paths)
    )
    return replace(
        settings,
        axes=changes["axes"],
        axes_for=changes.get("axes_for", "unstated" if bare else "all"),
    )


def settle(
    paths: list[Path], settings: Settings, changes: Mapping[str, Any], *, per_file: bool
) -> Settings:
    """The settings of the whole run: those that fit a typical one of its files."""
    changes = {name: value for name, value in changes.items() if name not in ("axes", "axes_for")}
    if {"spacing", *LENGTHS} & set(changes) and not (
        units.symbol(settings.unit) or "unit" in changes
    ):
        used = sorted({image.unit for image in map(stated, paths) if image and image.unit})
        if len(used) > 1:
            raise ValueError(f"The files have different units ({', '.join(used)}): give --unit")
    asked = _ask(paths, settings, changes, per_file=per_file)
    if not asked:
        return settings.changed(changes)
    # A size in physical units carries over to files with other pixel sizes.
    reference, estimates = (
        max((fitted for fitted, _ in asked), key=lambda f: bool(f.image.unit)),
        [],
    )
    for fitted, found in asked:
        ratio = units.factor(fitted.image.unit, reference.image.unit)
        zoom = ratio * fitted.image.pixel / reference.image.pixel if ratio else 1
        estimates += [one._replace(size=one.size * zoom) for one in found]
    shared = (choosing.decide(reference, estimates) if estimates else reference).settings

    # What the settings or the flags hold for the other files stays as it was given.
    if settings.axes:
        shared = replace(shared, axes=settings.axes, axes_for=settings.axes_for)
    if "spacing" in changes:
        return replace(
            shared, spacing=changes["spacing"], spacing_for=changes.get("spacing_for", "all")
        )
    if settings.spacing and (ratio := units.factor(settings.unit, shared.unit)):
        spacing = tuple(step * ratio for step in settings.spacing)
        return replace(
            shared, spacing=spacing, spacing_for=changes.get("spacing_for", settings.spacing_for)
        )
    return shared


def _ask(
    paths: list[Path], settings: Settings, changes: Mapping[str, Any], *, per_file: bool
) -> list[tuple[Fitted, list[Estimate]]]:
    """A sample of the files, each with its estimates on what the settings leave open."""
    asked: list[tuple[Fitted, list[Estimate]]] = []
    picks = boxes.spread(len(paths), FILES_ASKED)
    for index in dict.fromkeys([*picks, *range(len(paths))]):
        if len(asked) == len(picks):
            break
        with suppress(Exception):  # the file is reported, with its reason, when its turn comes
            fitted, found = (
                fit_file(next(iter(read_all(paths[index]).values())), settings, changes),
                [],
            )
            if choosing.is_open(fitted) and not per_file:
                frames = fitted.frames()
                for time in boxes.spread(len(frames), -(-choosing.FRAMES_ASKED // len(picks))):
                    with within(paths[index].name):
                        sample = choosing.sample_of(fitted, Guides(), frames[time])
                    found += choosing.estimate(fitted, sample)
            asked.append((fitted, found))
    return asked


def misfit(fitted: Fitted, sample: Sample) -> list[str]:
    """A warning, if the image by itself would clearly get another content or size."""
    settings = fitted.settings
    if settings.content not in HEADS:
        return []
    size = fitted.in_pixels(settings.size or 0)
    for scale in (size, None):  # one look at the given size mostly settles it
        own = choice.best_estimate(
            choice.estimate_scales(fitted.model.detector, sample, scale), AUTO
        )
        fits = (
            own.content == settings.content
            and 1 / SIZE_TOLERANCE < own.size / size < SIZE_TOLERANCE
        )
        if fits and own.evidence >= choice.NOTHING_SEEN:
            return []
    if own.evidence < choice.NOTHING_SEEN:
        return []
    looks = f"{own.content} of about {own.size * fitted.image.pixel:.3g} {settings.unit or 'units'}"
    return [f"The run's content and size may not suit this image, which looks like {looks}."]
