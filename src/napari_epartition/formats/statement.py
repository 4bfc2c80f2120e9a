"""What a file states of its calibration, in its own units."""

import math
from dataclasses import dataclass, field, replace

from ..images import units
from ..images.image import Image

Length = tuple[float | None, str | None]  # with its unit


@dataclass
class Statement:
    steps: dict[str, Length] = field(default_factory=dict)  # by axis, T included
    origin: dict[str, Length] = field(default_factory=dict)  # of the first pixel
    channel_names: tuple[str, ...] | None = None

    def applied(self, image: Image) -> Image:
        axes = image.axes or "TZYX"
        spacing, unit = units.calibration(self.steps, axes)
        image = replace(image, spacing=spacing, unit=unit)
        step, time_unit = self.steps.get("T", (None, None))
        if "T" in axes and step and 0 < step < math.inf:
            image = replace(image, interval=units.in_seconds(step, time_unit))
        offset = []
        for axis, step in zip("ZYX", image.voxel, strict=True):
            start, own_unit = self.origin.get(axis, (None, None))
            is_used = axis in axes and not (axis == "Z" and image.lacks_z_step)
            ratio = units.factor(own_unit, unit) if is_used else None
            is_known = ratio and start and math.isfinite(start)
            offset.append(start * ratio / step if ratio and start and is_known else 0.0)
        return replace(image, offset=(offset[0], offset[1], offset[2]))
