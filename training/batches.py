"""Batches by step number. Each depends on the seed and its step alone, not on who makes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from .examples import Example, Truth
from .generated import generated_example
from .real import RealSet, real_example
from .scenes.mixture import paint
from .scenes.textures import Random

REAL_SHARE = 0.38
MOST_SCENES = 24  # in a batch. Painting is slow, so each scene gives two crops or more.


@dataclass(frozen=True)
class Batches:
    seed: int
    crops: int  # in each batch
    sets: Sequence[RealSet]

    def __getitem__(self, step: int) -> Example:
        cv2.setNumThreads(0)  # each worker has one core
        random = Random(self.seed, step)
        real_count = round(REAL_SHARE * self.crops) if self.sets else 0
        generated_count = self.crops - real_count
        examples = [real_example(random, self.sets) for _ in range(real_count)]
        scene_count = min(MOST_SCENES, math.ceil(generated_count / 2))
        for share in np.array_split(range(generated_count), scene_count):
            scene = paint(random)
            truth = Truth.of(scene)
            examples += [generated_example(random, scene, truth) for _ in share]
        return Example(*(np.stack(parts) for parts in zip(*examples, strict=True)))
