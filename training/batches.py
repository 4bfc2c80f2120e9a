"""A seeded stream of training crops, from generated scenes and from real images."""

from __future__ import annotations

import csv
from collections import deque
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from skimage.io import imread

from . import objects, tissue
from .camera import photograph, present, resize, smudged
from .scene import Scene, typical_size
from .textures import Dice, Plane, blur
from .textures import step as soft_step

CROP = 128
DIAMETER = 22.0  # the typical diameter, in pixels, that the survey's sizes are relative to
PAINTERS = {
    objects.nuclei: 0.16,
    objects.sections: 0.06,
    objects.stained: 0.06,
    objects.cytoplasm: 0.05,
    objects.microbes: 0.06,
    objects.adherent: 0.09,
    objects.blank: 0.03,
    tissue.membranes: 0.21,
    tissue.electron: 0.17,
    tissue.grains: 0.11,
}
REAL_SHARE = 0.2
HELD_OUT = 4  # every fourth real image, from the first, is kept for scoring
REMEMBERED = 1500  # scenes; each is photographed anew about ten times before it is forgotten


class Example(NamedTuple):
    image: Plane  # (3, CROP, CROP)
    maps: Plane  # (6, CROP, CROP)
    taught: Plane  # (6,): which of the maps count
    survey: Plane  # (4, CROP / 8, CROP / 8): shares of nothing, objects and tissue; log2 size
    sized: Plane  # (CROP / 8, CROP / 8): where the size counts


def paint(seed: int, index: int) -> Scene:
    """One generated scene. Some are too large for the detector, so that it learns to say so."""
    dice = Dice(seed, 0, index)
    painter = list(PAINTERS)[dice.rng.choice(len(PAINTERS), p=list(PAINTERS.values()))]
    return painter(dice, dice.log(42, 220) if dice.chance(0.11) else dice.log(14, 38))


def real_sets(root: Path) -> list[list[Scene]]:
    """The images that may be trained on, set by set."""
    with (root / "sets.csv").open(newline="", encoding="utf-8") as file:
        names = [row["set"] for row in csv.DictReader(file) if row["may_train"] == "yes"]
    sets = []
    for name in names:
        paths = sorted((root / name).glob("*_image.png"))
        sets.append([_real_scene(path) for path in paths if int(path.name[:3]) % HELD_OUT])
    return sets


def _real_scene(path: Path) -> Scene:
    labels = imread(path.with_name(path.name.replace("image", "labels"))).astype(np.int32)
    image = np.atleast_3d(imread(path))[..., :3].astype(np.float32) / 255
    return Scene(
        image, typical_size(labels, np.sqrt((labels > 0).sum() / labels.max() * 4 / np.pi)), labels
    )


class Stream:
    """Batches by step number: one new scene a step, and crops from the latest ones."""

    def __init__(self, seed: int, step: int, real: list[list[Scene]]) -> None:
        self.seed, self.step, self.real = seed, step, real
        self.scenes: deque[tuple[Scene, Plane]] = deque(maxlen=REMEMBERED)
        for index in range(step, step + REMEMBERED):
            self._remember(index)

    def _remember(self, index: int) -> None:
        scene = paint(self.seed, index)
        self.scenes.append((scene, scene.targets()))

    def batch(self, count: int) -> Example:
        dice = Dice(self.seed, 1, self.step)
        self._remember(self.step + REMEMBERED)
        self.step += 1
        crops = [
            self._real(dice) if self.real and dice.chance(REAL_SHARE) else self._generated(dice)
            for _ in range(count)
        ]
        return Example(*(np.stack(parts) for parts in zip(*crops, strict=True)))

    def _generated(self, dice: Dice) -> Example:
        scene, maps = self.scenes[dice.rng.integers(REMEMBERED)]
        both = np.dstack([scene.image, maps])
        side = int(dice.even(CROP * 0.9, len(maps)))
        if dice.chance(0.1):  # too small for the detector
            side = int(CROP * dice.log(1.8, 7))
            both = resize(both, (round(len(maps) * CROP / side),) * 2)
            both = np.pad(both, [(0, max(0, CROP - len(both)))] * 2 + [(0, 0)], "symmetric")[
                :CROP, :CROP
            ]
            if scene.size * CROP / side < 7 and dice.chance(0.6):  # in colonies, which are no cells
                colonies = soft_step(dice.field(dice.even(10, 40)) - dice.even(-0.3, 1), 0.3)[
                    :CROP, :CROP, None
                ]
                bare = np.percentile(both[::4, ::4], 95 if scene.faint else 5, axis=(0, 1)).astype(
                    np.float32
                )
                both = bare + (both - bare) * colonies
        else:
            y, x = dice.rng.integers(len(maps) - side + 1, size=2)
            both = cv2.resize(both[y : y + side, x : x + side], (CROP, CROP))
        size = scene.size * CROP / side
        image, maps = both[..., :-6], both[..., -6:]
        if scene.tissue is None and dice.chance(0.7 if scene.faint or size < 8 else 0.4):
            image = smudged(dice, image, maps[..., 1] > 0.3)
        image = photograph(dice, image, size, 0.1 if scene.faint else 0.33)
        return _example(dice, scene, image, maps, size)

    def _real(self, dice: Dice) -> Example:
        shares = np.sqrt([len(scenes) for scenes in self.real])
        scenes = self.real[dice.rng.choice(len(shares), p=shares / shares.sum())]
        scene = scenes[dice.rng.integers(len(scenes))]
        size = dice.log(4, 120) if dice.chance(0.2) else dice.log(14, 34)
        zoom, turn = size / scene.size, dice.maybe(0.5, 0, 7)
        stretch = np.diag(np.exp(dice.rng.normal(0, 0.08, 2)))
        linear = (
            np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) @ stretch / zoom
        )
        extent = np.array(scene.objects.shape[::-1])
        margin = np.minimum(CROP / 2 / zoom, extent / 2)
        matrix = np.c_[
            linear, dice.rng.uniform(margin, extent - margin) - linear @ (CROP / 2, CROP / 2)
        ]

        def view(plane: Plane, order: int) -> Plane:
            flags = cv2.WARP_INVERSE_MAP | order
            return cv2.warpAffine(
                plane, matrix, (CROP, CROP), flags=flags, borderMode=cv2.BORDER_REFLECT
            )

        image = np.atleast_3d(view(blur(scene.image, 0.4 / zoom * (zoom < 0.9)), cv2.INTER_LINEAR))
        labels = view(scene.objects.astype(np.float32), cv2.INTER_NEAREST).astype(np.int32)
        if labels.any():
            image = np.maximum(image, 0) ** dice.log(0.7, 1.4)
            image = photograph(dice, image, size, 0.1) if dice.chance(0.35) else image
        return _example(dice, scene, image, Scene(image, size, labels).targets(), size)


def _example(dice: Dice, scene: Scene, image: Plane, maps: Plane, size: float) -> Example:
    image, maps = present(dice, image), maps.copy()
    if dice.chance(0.03):  # a black margin, as left by registration or stitching
        y, x = np.mgrid[:CROP, :CROP]
        outside = x + dice.maybe(0.5, -0.4, 0.4) * y < dice.even(2, 40)
        image[outside], maps[outside] = min(image.min(), dice.even(-0.5, 0)), 0
        rim = np.minimum(blur(outside.astype(np.float32), 1.0) * 3, 1) * ~outside
        maps[..., [0, 3]] = np.maximum(maps[..., [0, 3]], rim[..., None] * maps[..., [1, 4]])
    turns, mirror = dice.rng.integers(4), dice.rng.choice([-1, 1])
    image, maps = (np.ascontiguousarray(np.rot90(a[::mirror], turns)) for a in (image, maps))

    octaves = float(np.log2(size / DIAMETER))
    is_tissue = scene.tissue is not None
    near = resize(np.ascontiguousarray(maps[..., 4 if is_tissue else 1]), (CROP // 8,) * 2)[..., 0]
    near = np.minimum(2 * near, 1)
    share = near * np.clip((1.5 - abs(octaves)) / 0.9, 0, 1)
    survey = np.stack(
        [1 - share, share * (not is_tissue), share * is_tissue, np.full_like(near, octaves)]
    )
    taught = np.repeat([scene.objects is not None, is_tissue], 3) * (
        -1.3 < octaves < 1.6 or not near.any()
    )
    parts = (
        image.transpose(2, 0, 1),
        maps.transpose(2, 0, 1),
        taught,
        survey,
        near * (abs(octaves) < 1.8),
    )
    return Example(*(np.asarray(part, np.float32) for part in parts))
