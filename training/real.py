"""Training crops from labelled sets. ``docs/figures.md`` gives the layout of their folders."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage
from skimage.io import imread

from .camera import photograph
from .examples import CROP, Example, Truth, make_example
from .scenes.scene import Scene, diameter_of, typical_size
from .scenes.textures import Labels, Plane, Random

SCORED_EVERY = 4  # in a folder of scored sets, every fourth image is never trained on
UNKNOWN = 2**16 - 1  # the label of the parts of an image that nobody labelled
WIDEST_LINE = 3  # pixels from the middle of a drawn border line to the cells on its sides
NUCLEAR_GROUPS = ("nuclei", "nuclei3d", "histology", "multiplex", None)
FLUORESCENT_GROUPS = ("nuclei", "nuclei3d", "multiplex", "cytoplasm", "membranes", None)
# How much more often a set is drawn than its size says: more where generated scenes are least
# like the real thing. The keys are a set's group in credits.csv, and its kind.
EMPHASIS = {
    ("em", "tissue"): 6.0,
    ("em", "objects"): 0.5,
    ("phase", "objects"): 2.0,
    ("brightfield", "objects"): 1.2,
    ("bacteria", "objects"): 1.3,
    ("yeast", "objects"): 1.3,
    ("histology", "objects"): 1.3,
    ("nuclei", "objects"): 0.8,
    ("grains", "objects"): 0.7,
    ("membranes", "tissue"): 0.7,
}


@dataclass(frozen=True)
class RealSet:
    name: str
    scenes: list[Scene]
    weight: float


def load_sets(folders: Sequence[Path], scored_folders: Sequence[Path]) -> list[RealSet]:
    """The sets that are marked may_train, less the images that are scored."""
    sets = []
    for folder in (*folders, *scored_folders):
        groups = {row["set"]: row["group"] for row in _rows(folder / "credits.csv")}
        for row in _rows(folder / "sets.csv"):
            if row["may_train"] != "yes" or row["ndim"] != "2":
                continue
            paths = sorted((folder / row["set"]).glob("*_image.*"))
            if folder in scored_folders:
                del paths[::SCORED_EVERY]
            sets.append(_load_set(row, groups.get(row["set"]), paths))
    return sets


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _load_set(row: dict[str, str], group: str | None, paths: list[Path]) -> RealSet:
    scenes = []
    regions = 0
    for path in paths:
        number = path.name.split("_")[0]
        labels = imread(next(path.parent.glob(f"{number}_labels.*"))).astype(np.int32)
        count = len(np.unique(labels[labels > 0]))
        if count == 0:
            continue
        regions += count
        mean_size = float(diameter_of(np.count_nonzero(labels) / count))
        size = typical_size(labels, mean_size)
        if row["zero"] == "ignore":
            labels = _with_unknown(labels)
        image = np.atleast_3d(imread(path))[..., :3].astype(np.float32)
        low, high = np.percentile(image, [0.02, 99.98], axis=(0, 1)).astype(np.float32)
        image = ((image - low) / np.maximum(high - low, 1e-6)).clip(0, 1)
        scene = Scene(image, size, faint=group not in FLUORESCENT_GROUPS)
        if row["kind"] == "tissue":
            scene.is_tissue = True
        else:
            scene.objects = labels
        if scene.is_tissue or group not in NUCLEAR_GROUPS:
            scene.cells = labels
        scenes.append(scene)
    weight = (min(regions, 20_000) * min(len(scenes), 60)) ** 0.25
    return RealSet(row["set"], scenes, weight * EMPHASIS.get((group, row["kind"]), 1.0))


def _with_unknown(labels: Labels) -> Labels:
    """Close the drawn lines between cells, and mark the wider stretches of 0 as unknown."""
    distance, nearest = ndimage.distance_transform_edt(labels == 0, return_indices=True)
    is_line = ndimage.binary_erosion(
        distance <= WIDEST_LINE, iterations=WIDEST_LINE, border_value=1
    )
    return np.where(is_line | (labels > 0), labels[tuple(nearest)], UNKNOWN)


def pick_scene(random: Random, sets: Sequence[RealSet]) -> Scene:
    weights = np.array([one.weight for one in sets])
    scenes = sets[random.rng.choice(len(sets), p=weights / weights.sum())].scenes
    return scenes[random.rng.integers(len(scenes))]


def view_of(random: Random, scene: Scene, size: float, side: int) -> Scene:
    """A square of a real scene, turned and stretched, in which the typical size is ``size``."""
    zoom = size / scene.size
    turn = random.maybe(0.6, 0, 2 * np.pi)
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    linear = rotation * np.exp(random.rng.normal(0, 0.1, 2)) / zoom
    centre = _centre(random, scene.regions, side / 2 / zoom)
    matrix = np.c_[linear, centre - linear @ (side / 2, side / 2)]

    def warped(plane: Plane, order: int, halvings: int = 0) -> Plane:
        flags = cv2.WARP_INVERSE_MAP | order
        return cv2.warpAffine(
            plane, matrix / 2**halvings, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT
        )

    image = scene.image
    halvings = max(0, int(0.35 - np.log2(zoom)))
    for _ in range(halvings):
        image = cv2.pyrDown(image)
    image = np.atleast_3d(warped(image, cv2.INTER_LINEAR, halvings))
    labels = warped(scene.regions, cv2.INTER_NEAREST)
    return replace(
        scene,
        image=image,
        size=size,
        objects=None if scene.objects is None else labels,
        cells=None if scene.cells is None else labels,
    )


def _centre(random: Random, labels: Labels, reach: float) -> Plane:
    """An (x, y) that keeps the crop inside the image, and is mostly near something labelled."""
    extent = np.array(labels.shape[::-1])
    margin = np.minimum(reach, extent / 2)
    coarse = labels[::4, ::4]
    labelled = 4 * np.argwhere((coarse > 0) & (coarse != UNKNOWN))[:, ::-1]
    if len(labelled) == 0 or random.chance(0.4):
        return random.rng.uniform(margin, extent - margin)
    near = random.rng.choice(labelled) + random.rng.normal(0, reach / 2, 2)
    return near.clip(margin, extent - margin)


def varied(random: Random, scene: Scene) -> Plane:
    """The image as another stain, microscope or camera might have given it."""
    image = np.maximum(scene.image, 0) ** random.log_uniform(0.7, 1.4)
    if random.chance(0.12):
        image = image.mean(2, keepdims=True)
    if random.chance(0.08 if scene.faint else 0.03):
        image = image.max() - image
    if scene.regions.any() and random.chance(0.35):
        image = photograph(random, image, scene.size, 0.03 if scene.faint else 0.1)
    return image


def real_example(random: Random, sets: Sequence[RealSet]) -> Example:
    size = random.log_uniform(4, 160) if random.chance(0.25) else random.log_uniform(14, 34)
    scene = view_of(random, pick_scene(random, sets), size, CROP)
    # A border with the unknown is a true border, so its outer side counts too.
    known = ndimage.binary_dilation(scene.regions != UNKNOWN, np.ones((3, 3)))
    return make_example(random, scene, varied(random, scene), Truth.of(scene), known)
