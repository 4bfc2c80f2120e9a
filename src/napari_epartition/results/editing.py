"""Corrected segmentations. An edit reads and writes only the box that it changes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..corrections.correction import Correction
from ..corrections.evidence import Evidence
from ..store.canvas import Canvas
from ..store.labels import Labels
from ..store.stack import Stack
from .segmentation import Segmentation

if TYPE_CHECKING:
    from ..corrections.editor import Editor


def corrected(
    before: Segmentation, correction: Correction, *, overrule: bool = False
) -> Segmentation:
    """With one new correction, which is refused if it makes no sense on these labels.

    With ``overrule``, it also undoes the older ones that stand in its natural way.
    """
    correction.check_inside(before.image)
    editor = _editor(before, correction.time)
    editor.check(correction)
    if overrule:
        correction = editor.overruling(correction)
    editor.apply(len(before.corrections), correction)
    after = _with_edits(replace(before, changed=()), editor)
    return replace(after, corrections=(*before.corrections, correction))


def replayed(before: Segmentation, corrections: Sequence[Correction]) -> Segmentation:
    """With further corrections. Those that cannot hold are noted as dropped."""
    by_frame: dict[int, dict[int, Correction]] = {}
    for index, correction in enumerate(corrections, len(before.corrections)):
        by_frame.setdefault(correction.time, {})[index] = correction
    after = replace(before, changed=())
    for time, numbered in by_frame.items():
        editor = _editor(after, time)
        for index, correction in numbered.items():
            editor.apply(index, correction)
        after = _with_edits(after, editor)
    return replace(after, corrections=(*before.corrections, *corrections))


def evidence_of(segmentation: Segmentation, time: int) -> Evidence:
    frame = segmentation.frames[time].plan
    return Evidence(
        frame=frame.frame,
        superpixels=segmentation.store.superpixels,
        boundary=segmentation.store.boundary,
        seeds=frame.guides.seeds,
        size=frame.plan.size,
        is_tissue=frame.plan.content not in ("objects", "cells"),
        grow=frame.plan.grow,
    )


def _editor(segmentation: Segmentation, time: int) -> Editor:
    from ..corrections.editor import Editor  # scikit-image takes long to import

    earlier = {
        index: correction
        for index, correction in enumerate(segmentation.corrections)
        if correction.time == time
    }
    canvas = Canvas(segmentation.labels, time)
    highest_id = segmentation.reports[time].highest_id
    before_growing = None if segmentation.plan.nuclei else segmentation.nucleus_mask
    return Editor(canvas, evidence_of(segmentation, time), earlier, highest_id, before_growing)


def _with_edits(before: Segmentation, editor: Editor) -> Segmentation:
    canvas = editor.canvas
    reports = list(before.reports)
    reports[canvas.time] = replace(reports[canvas.time], count=canvas.count)
    dropped = dict(sorted(editor.dropped(before.dropped).items()))
    changed = (*before.changed, *((canvas.time, box) for box in canvas.written))
    after = replace(
        before, labels=canvas.labels, reports=tuple(reports), dropped=dropped, changed=changed
    )
    return replace(after, added_nuclei=editor.nuclei.edits) if editor.nuclei else after


def with_labels(before: Segmentation, shown: Stack) -> Segmentation:
    """With a copy of labels that another plugin or a script has changed."""
    return replace(before, labels=Labels([Stack(shown.data.astype(np.int32), shown.axes)]))
