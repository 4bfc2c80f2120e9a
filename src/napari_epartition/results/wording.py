"""What is said of a segmentation in words."""

import numpy as np

from ..corrections.correction import to_position
from ..runtime.words import counted
from .segmentation import Segmentation


def summary(segmentation: Segmentation, count: int | None = None) -> str:
    """Such as "tissue, about 14 µm; 412 regions"."""
    settings = segmentation.settings
    reports = segmentation.reports
    if count is None:
        count = sum(report.count for report in reports)
    unit = segmentation.image.unit or ("units" if settings.spacing else "pixels")
    diameter = segmentation.plan.size * segmentation.image.pixel
    size = np.format_float_positional(diameter, 2, fractional=False, trim="-")
    text = f"{settings.content}, about {size} {unit}; {counted(count, 'region')}"
    if segmentation.plan.nuclei:
        (channel,) = segmentation.plan.nuclei.channels
        names = segmentation.image.channel_names or ()
        named = f" ({names[channel]})" if channel < len(names) else ""
        text += f", with the nuclei of channel {channel}{named}"
    if settings.grow:
        text += f", grown by {settings.grow:g} {unit}"
    if segmentation.plan.model.taught:
        text = f"learnt model, {text}"
    return f"{text} in {len(reports)} frames" if len(reports) > 1 else text


def warnings(segmentation: Segmentation) -> tuple[str, ...]:
    times = range(len(segmentation.reports))
    notes = (note for time in times for note in frame_warnings(segmentation, time))
    return tuple(dict.fromkeys(notes))


def frame_warnings(segmentation: Segmentation, time: int) -> list[str]:
    notes = list(segmentation.plan.notes)
    report = segmentation.reports[time]
    if report.support == 0:
        notes.append(
            "Nothing was found, though the image is not blank, so the result is poorly "
            "supported: try giving the content and the size."
        )
    elif report.is_poor:
        notes.append("The borders are poorly supported: check the result by eye.")
    for index, why in segmentation.dropped.items():
        correction = segmentation.corrections[index]
        if correction.time == time:
            at = to_position(time, correction.spots[0], segmentation.image)
            notes.append(f"Correction {index + 1} ({correction.kind} at {at}) was dropped: {why}.")
    return notes
