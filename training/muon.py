"""Muon: momentum, with each layer's update made nearly orthogonal.

torch's own takes only matrices, and works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # of the odd polynomial that drives singular values to 1
ITERATIONS = 5
ADAM_SIZE = 0.2  # the root mean square of an AdamW update, which ours is scaled to


def orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    linear, cubic, quintic = NEWTON_SCHULZ
    identity = torch.eye(len(matrix), device=matrix.device)
    # The iteration runs on the small Gram matrix, so that the wide one is multiplied only twice.
    gram = matrix @ matrix.T
    transform = identity
    for _ in range(ITERATIONS):
        factor = linear * identity + cubic * gram + quintic * gram @ gram
        transform = factor @ transform
        gram = factor @ gram @ factor
    return transform @ matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                gradient = weight.grad.flatten(1)
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(gradient))
                momentum.lerp_(gradient, 1 - MOMENTUM)
                update = orthogonalised(gradient.lerp(momentum, MOMENTUM))
                update *= ADAM_SIZE * max(update.shape) ** 0.5
                weight -= group["lr"] * (update.view(weight.shape) + group["weight_decay"] * weight)
