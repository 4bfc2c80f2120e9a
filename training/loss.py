"""How far the detector's answers are from the truth of a batch."""

import torch
from torch import Tensor
from torch.nn import functional

from .examples import Example
from .network import CELL, HEADS, MAPS, Survey

HEAD_WEIGHTS = (1.0, 0.7, 0.7)
SURVEY_CELL = 8  # pixels
# In octaves from the working size: regions fit wholly up to the first, and not at all from the
# second. The size is taught a little further.
FITS = 0.6
DOES_NOT_FIT = 1.5
SIZE_TAUGHT = 1.8


def map_losses(logits: Tensor, truth: Example) -> dict[str, Tensor]:
    wanted = torch.cat([truth.objects, truth.regions, truth.regions], 1)
    wanted = functional.pixel_unshuffle(wanted, 2)
    known = functional.pixel_unshuffle(truth.known, 2)
    errors = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    errors = errors.unflatten(1, (len(HEADS), len(MAPS), CELL))
    errors = (errors * known[:, None, None]).mean((3, 4, 5))  # of (crop, head, map)
    weights = truth.taught * truth.taught.new_tensor(HEAD_WEIGHTS)
    boundary, foreground, depth = (errors * weights[..., None]).sum(1).mean(0)
    return {"boundary": 2 * boundary, "foreground": foreground, "depth": depth}


def survey_losses(survey: Survey, truth: Example) -> dict[str, Tensor]:
    def coarse(planes: Tensor) -> Tensor:
        return functional.avg_pool2d(planes, SURVEY_CELL)

    def yes_or_no(logits: Tensor, wanted: Tensor) -> Tensor:
        wanted = wanted.expand_as(logits)
        return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")

    _, foreground, _ = truth.regions.split(1, dim=1)
    present = (2 * coarse(foreground)).clamp(max=1)
    known = coarse(truth.known)
    octaves = coarse(truth.octaves)
    is_tissue = truth.is_tissue.view(-1, 1, 1, 1)
    fit = ((DOES_NOT_FIT - octaves.abs()) / (DOES_NOT_FIT - FITS)).clamp(0, 1)
    fitting = present * fit
    touched = functional.max_pool2d(2 * foreground, SURVEY_CELL).clamp(max=1)  # even by a speck

    shares = torch.cat([1 - fitting, fitting * (1 - is_tissue), fitting * is_tissue], 1)
    content = functional.cross_entropy(survey.content, shares, reduction="none")[:, None]
    size = functional.smooth_l1_loss(survey.octaves, octaves, reduction="none", beta=0.2)
    size = size * present * (octaves.abs() < SIZE_TAUGHT)
    whole_cells = yes_or_no(survey.whole_cells, truth.whole_cells.view(-1, 1, 1, 1)) * fitting
    misfit = yes_or_no(survey.too_small, touched * (1 - fit) * (octaves < 0))
    misfit = misfit + yes_or_no(survey.too_large, present * (1 - fit) * (octaves > 0))
    return {
        "content": 0.2 * (content * known).mean(),
        "size": 0.2 * (size * known).mean(),
        "whole_cells": 0.1 * (whole_cells * known).mean(),
        "misfit": 0.15 * (misfit * known).mean(),
    }
