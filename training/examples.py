"""One training crop, with all that the loss needs to know of it."""

from typing import NamedTuple

import numpy as np

from .camera import present
from .scenes.scene import Scene, target_maps
from .scenes.textures import Plane, Random, blur

CROP = 128  # pixels
DIAMETER = 22.0  # pixels: the working size, to which the survey's sizes are relative
TAUGHT_OCTAVES = (-1.3, 1.6)  # from the working size; further off, only the survey is taught


class Truth(NamedTuple):
    """Planes of (rows, columns, ...) that are cut and resized together with the image."""

    objects: Plane  # boundary, foreground and depth
    regions: Plane  # the same of the cells or, if the scene has none, of the objects
    size: Plane  # in pixels, with one channel

    @classmethod
    def of(cls, scene: Scene) -> Truth:
        regions = target_maps(scene.regions)
        objects = target_maps(scene.objects) if scene.is_paired else regions
        size = scene.local_size
        if size is None:
            size = np.full(scene.regions.shape, scene.size, np.float32)
        return cls(objects, regions, size[..., None])


class Example(NamedTuple):
    image: Plane  # (3, CROP, CROP)
    objects: Plane  # (3, CROP, CROP): boundary, foreground and depth
    regions: Plane  # the same, for the tissue head and the cells head
    octaves: Plane  # (1, CROP, CROP): log2 of the size there over DIAMETER
    known: Plane  # (1, CROP, CROP): 0 where a real image is not labelled
    taught: Plane  # (3,): which of the heads count
    is_tissue: Plane
    whole_cells: Plane


def make_example(
    random: Random, scene: Scene, image: Plane, truth: Truth, known: Plane | None = None
) -> Example:
    """``image`` and ``truth`` are crops of ``scene``, which says what they teach."""
    image = present(random, image)
    if random.chance(0.02):
        image, truth = _with_margin(random, image, truth)
    if known is None:
        known = np.ones((CROP, CROP), np.float32)
    octaves = np.log2(truth.size / DIAMETER)
    fitting = (octaves > TAUGHT_OCTAVES[0]) & (octaves < TAUGHT_OCTAVES[1])
    is_blank = not truth.regions.any()
    taught = np.array([scene.objects is not None, scene.is_tissue, scene.cells is not None])
    if not (fitting.any() or is_blank):
        taught[:] = False

    turns = random.rng.integers(4)
    mirror = random.rng.choice([-1, 1])
    planes = [
        np.rot90(plane[::mirror], turns).transpose(2, 0, 1)
        for plane in (image, truth.objects, truth.regions, octaves, known[..., None])
    ]
    facts = [taught, scene.is_tissue, scene.needs_cells_head]
    return Example(*(np.array(part, np.float32) for part in (*planes, *facts)))


def _with_margin(random: Random, image: Plane, truth: Truth) -> tuple[Plane, Truth]:
    """A black margin, as registration or stitching leaves it. It ends the regions that it cuts."""
    y, x = np.mgrid[:CROP, :CROP]
    outside = x + random.maybe(0.5, -0.4, 0.4) * y < random.uniform(2, 40)
    image[outside] = min(image.min(), random.uniform(-0.5, 0))
    rim = np.minimum(3 * blur(outside.astype(np.float32), 1.0), 1)

    def cut(maps: Plane) -> Plane:
        boundary, foreground, depth = maps.transpose(2, 0, 1)
        boundary = np.maximum(boundary, rim * foreground)
        return np.dstack([boundary, foreground, depth]) * ~outside[..., None]

    return image, truth._replace(objects=cut(truth.objects), regions=cut(truth.regions))
