"""How far a detector's answers are from those of the built-in one, which it learns to imitate."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from napari_epartition.models.model import built_in
from napari_epartition.models.weights import as_floats

from .examples import Example
from .export import NamedOutputs
from .network import HEADS, Detector, Survey, split_survey

UNTAUGHT = 0.2  # the weight of a head that does not suit a crop. Choosing reads those too.


@cache
def built_in_network(device: torch.device) -> nn.Module:
    named = NamedOutputs(Detector("L"))
    weights = as_floats(built_in().detector.tensors)
    named.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return named.detector.requires_grad_(False).to(device)


def imitation_losses(logits: Tensor, survey: Survey, batch: Example) -> dict[str, Tensor]:
    maps, channels = built_in_network(logits.device)(batch.image)
    cross_entropy = functional.binary_cross_entropy_with_logits
    errors = cross_entropy(logits, maps.sigmoid(), reduction="none")
    errors = errors - cross_entropy(maps, maps.sigmoid(), reduction="none")
    by_head = errors.reshape(len(errors), len(HEADS), -1).mean(2)

    wanted = split_survey(channels)
    shares = wanted.content.softmax(1)
    fitting = 1 - shares[:, :1]
    size = functional.smooth_l1_loss(survey.octaves, wanted.octaves, reduction="none", beta=0.2)
    cells = cross_entropy(survey.whole_cells, wanted.whole_cells.sigmoid(), reduction="none")
    too_small = cross_entropy(survey.too_small, wanted.too_small.sigmoid())
    too_large = cross_entropy(survey.too_large, wanted.too_large.sigmoid())
    return {
        "maps": 4 * (by_head * (batch.taught + UNTAUGHT)).sum(1).mean(),
        "content": 0.2 * functional.cross_entropy(survey.content, shares),
        "size": 0.2 * (size * fitting).mean(),
        "whole_cells": 0.1 * (cells * fitting).mean(),
        "misfit": 0.15 * (too_small + too_large),
    }
