"""How far a detector's answers are from those of the built-in one, which it learns to imitate."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from napari_epartition.models.model import built_in

from .examples import Example
from .network import HEADS, Survey

UNTAUGHT = 0.2  # the weight of a head that does not suit a crop. Choosing reads those too.
AT_ONCE = 4  # crops: the built-in detector is slower on more


def _answers(images: Tensor) -> tuple[Tensor, Tensor]:
    """The logits of its maps, by (crop, head, ...); and its survey, by (field, crop, 1, y, x)."""
    predict = built_in().detector.predict
    found = [predict(part.numpy().swapaxes(0, 1)) for part in images.cpu().split(AT_ONCE)]
    logits = torch.cat([torch.from_numpy(one.logits) for one in found])
    fields = zip(*(one.survey for one in found), strict=True)
    survey = torch.stack([torch.cat([torch.tensor(part) for part in field]) for field in fields])
    return logits.to(images.device), survey[:, :, None].to(images.device)


def imitation_losses(logits: Tensor, survey: Survey, batch: Example) -> dict[str, Tensor]:
    wanted, (objects, tissue, octaves, whole_cells, too_small, too_large) = _answers(batch.image)
    cross_entropy = functional.binary_cross_entropy_with_logits
    errors = cross_entropy(logits.reshape(wanted.shape), wanted.sigmoid(), reduction="none")
    errors = errors - cross_entropy(wanted, wanted.sigmoid(), reduction="none")
    by_head = errors.reshape(len(errors), len(HEADS), -1).mean(2)

    fitting = objects + tissue
    shares = torch.cat([(1 - fitting).clamp(min=0), objects, tissue], 1)
    size = functional.smooth_l1_loss(survey.octaves, octaves, reduction="none", beta=0.2)
    cells = cross_entropy(survey.whole_cells, whole_cells, reduction="none")
    misfit = cross_entropy(survey.too_small, too_small) + cross_entropy(survey.too_large, too_large)
    return {
        "maps": 4 * (by_head * (batch.taught + UNTAUGHT)).sum(1).mean(),
        "content": 0.2 * functional.cross_entropy(survey.content, shares),
        "size": 0.2 * (size * fitting).mean(),
        "whole_cells": 0.1 * (cells * fitting).mean(),
        "misfit": 0.15 * misfit,
    }
