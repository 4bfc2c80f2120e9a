"""A segmentation around labels that were stored. No detector, old or new, changes them."""

import atexit
import math
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..corrections.correction import Correction
from ..engine import painting
from ..engine.run import LABELS, NUCLEUS_MASK
from ..planning.guides import Guide, Guides
from ..planning.limits import is_large
from ..planning.request import Request
from ..store.labels import Labels
from ..store.pyramid import fill_pyramid
from .making import run
from .segmentation import Segmentation


@dataclass(frozen=True)
class Kept:
    layers: Mapping[str, Guide]  # LABELS, and any others of ``engine/run.py``
    corrections: tuple[Correction, ...]  # which the labels hold already
    dropped: Mapping[int, str] = field(default_factory=dict)
    highest_ids: Sequence[int] = ()  # by frame


def run_anywhere(
    request: Request, guides: Guides, corrections: Sequence[Correction] = ()
) -> Segmentation:
    """A large image is stored among the temporary files, until the program ends."""
    out = None
    if is_large(math.prod(request.image.label_shape)):
        folder = tempfile.mkdtemp(prefix="epartition-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        out = Path(folder, "labels.ome.zarr")
    return run(request, guides, corrections, out)


def restored(request: Request, guides: Guides, kept: Kept) -> Segmentation:
    """The image is segmented again, for the borders that corrections and the slider go by."""
    # Unless the nuclei were kept too, only the corrections know those that were added.
    lacks_nuclei = request.settings.grow and NUCLEUS_MASK not in kept.layers
    made = run_anywhere(request, guides, kept.corrections if lacks_nuclei else ())
    store = made.store
    layers = {LABELS: made.labels.levels, **made.layers}
    reports = list(made.reports)
    for name, guide in kept.layers.items():
        layers[name] = store.new_labels()
        for time, frame in enumerate(made.frames):
            ids = painting.copy(frame.plan, store, guide, layers[name][0])
            if name == LABELS:
                highest = max([int(ids.max(initial=0)), *kept.highest_ids[time : time + 1]])
                reports[time] = replace(reports[time], count=len(ids), highest_id=highest)
        fill_pyramid(layers[name])
    labels = Labels(layers.pop(LABELS))
    return replace(
        made,
        labels=labels,
        layers=layers,
        reports=tuple(reports),
        corrections=kept.corrections,
        dropped=kept.dropped,
        changed=(),
    )
