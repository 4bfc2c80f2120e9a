"""One choice of content and size for all the files of a run, so that they are measured alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..contours import choice
from ..contours.choice import Vote
from ..contours.network import CONTENTS
from ..contours.sample import take_windows
from ..images import boxes, units
from ..images.image import Image
from ..images.read import read_all
from ..pipeline import choosing
from ..pipeline.fitting import Fitted, fit, length_ratio
from ..pipeline.settings import AUTO, Settings
from ..runtime.progress import Steps, within

FILES_ASKED = 8
SIZE_TOLERANCE = 1.6  # the detector works well within this factor of the size that it is given


def fit_file(image: Image, settings: Settings, changes: Mapping[str, Any]) -> Fitted:
    if "axes" in changes and len(changes["axes"]) != len(image.data.shape):
        changes = {name: value for name, value in changes.items() if name != "axes"}
    if image.axes is None and "axes" not in changes:
        guess = fit(
            replace(image, spacing=None, unit=None),
            Settings(axes=settings.axes, axes_for=settings.axes_for),
            {},
        )
        if guess.guessed:
            raise ValueError(
                f"The file does not say what the axes of its shape {tuple(image.data.shape)} are. "
                f"Give --axes, such as {guess.image.axes} (T is time, Z depth and C channel)"
            )
    return fit(image, settings, changes)


def settle(
    paths: list[Path], settings: Settings, changes: Mapping[str, Any], *, per_file: bool
) -> Steps[Settings]:
    """The settings of the whole run, from a sample of its files."""
    asked: list[tuple[Fitted, list[Vote]]] = []
    picks = boxes.spread(len(paths), FILES_ASKED)
    for index in dict.fromkeys([*picks, *range(len(paths))]):
        if asked and (len(asked) >= len(picks) or per_file or not choosing.is_open(asked[0][0])):
            break
        try:
            fitted = fit_file(next(iter(read_all(paths[index]).values())), settings, changes)
            found = []
            if choosing.is_open(fitted) and not per_file:
                frames = fitted.frames()
                for time in boxes.spread(len(frames), -(-choosing.FRAMES_ASKED // len(picks))):
                    windows = yield from within(paths[index].name, take_windows(frames[time]))
                    found += yield from choosing.canvass(fitted, frames[time], windows)
        except Exception:  # the file is reported, with its reason, when its turn comes
            continue
        asked.append((fitted, found))
    if not asked:
        return settings.changed(changes)
    # A size in physical units carries over to files with other pixel sizes.
    reference, votes = max((fitted for fitted, _ in asked), key=lambda f: bool(f.image.unit)), []
    for fitted, found in asked:
        ratio = units.factor(fitted.image.unit, reference.image.unit)
        zoom = ratio * fitted.image.pixel / reference.image.pixel if ratio else 1
        votes += [vote._replace(size=vote.size * zoom) for vote in found]

    chosen = (choosing.decide(reference, votes) if votes else reference).settings
    if {"spacing", "unit"} & set(changes) or not (settings.spacing or settings.unit):
        shared = replace(chosen, spacing_for="all") if "spacing" in changes else chosen
    else:  # keep the unit of the settings, and the spacing that they hold for other files
        shared = settings.changed(changes)
        size = chosen.size and chosen.size / length_ratio(settings, reference.image)[0]
        shared = replace(shared, content=chosen.content, size=shared.size or size)
    if "axes" in changes:
        return replace(shared, axes=changes["axes"], axes_for="all")
    own = settings if settings.axes else chosen
    return replace(shared, axes=own.axes, axes_for=own.axes_for)


def misfit(fitted: Fitted) -> Steps[list[str]]:
    """A warning, if the image by itself would clearly get another content or size."""
    settings, frames = fitted.settings, fitted.frames()
    if settings.content not in CONTENTS:
        return []
    frame, size = frames[len(frames) // 2], fitted.in_pixels(settings.size or 0)
    windows = yield from take_windows(frame)
    for scale in (size, None):  # one look at the given size mostly settles it
        own = choice.elect((yield from choice.poll(frame, windows, scale)), AUTO)
        fits = (
            own.content == settings.content
            and 1 / SIZE_TOLERANCE < own.size / size < SIZE_TOLERANCE
        )
        if fits and own.evidence >= choosing.NOTHING_SEEN:
            return []
    if own.evidence < choosing.NOTHING_SEEN:
        return []
    looks = f"{own.content} of about {own.size * fitted.image.pixel:.3g} {settings.unit or 'units'}"
    return [f"The run's content and size may not suit this image, which looks like {looks}."]
