"""Training crops from generated scenes."""

from collections.abc import Callable

import cv2
import numpy as np

from .camera import photograph, resize, smudged
from .examples import CROP, Example, Truth, make_example
from .scenes.scene import Scene
from .scenes.textures import SIDE, Plane, Random, step

TOO_SMALL_SHARE = 0.1  # of the crops: shrunk until the detector must say that it cannot work
COLONY_SIZE = 7  # pixels: smaller objects are also shown in colonies, which are no objects


def generated_example(random: Random, scene: Scene, truth: Truth) -> Example:
    if random.chance(TOO_SMALL_SHARE):
        zoom = 1 / random.log_uniform(1.8, 7)
        view = _shrunk_view(zoom)
    else:
        side = int(random.uniform(CROP * 0.9, SIDE))
        zoom = CROP / side
        view = _cropped_view(random, side)
    image = view(scene.image.astype(np.float32))
    truth = Truth(view(truth.objects), view(truth.regions), view(truth.size) * zoom)
    size = scene.size * zoom
    if size < COLONY_SIZE and random.chance(0.6):
        image, truth = _in_colonies(random, image, truth)
    bears_smudges = not scene.is_tissue and scene.most_noise is None
    if bears_smudges and random.chance(0.6 if scene.faint or size < 8 else 0.4):
        _, foreground, _ = truth.regions.transpose(2, 0, 1)
        image = smudged(random, image, foreground > 0.3)
    image = photograph(random, image, size, noisiest(scene))
    return make_example(random, scene, image, truth)


def noisiest(scene: Scene) -> float:
    """The most noise that a scene bears, as a share of its brightest parts."""
    if scene.most_noise is not None:
        return scene.most_noise
    return 0.1 if scene.faint else 0.33


def _cropped_view(random: Random, side: int) -> Callable[[Plane], Plane]:
    y, x = random.rng.integers(SIDE - side + 1, size=2)

    def view(plane: Plane) -> Plane:
        return np.atleast_3d(cv2.resize(plane[y : y + side, x : x + side], (CROP, CROP)))

    return view


def _shrunk_view(zoom: float) -> Callable[[Plane], Plane]:
    """The whole scene made smaller, and mirrored until it fills the crop."""
    side = round(SIDE * zoom)

    def view(plane: Plane) -> Plane:
        padding = (0, max(0, CROP - side))
        small = resize(plane, (side, side))
        return np.pad(small, [padding, padding, (0, 0)], "symmetric")[:CROP, :CROP]

    return view


def _in_colonies(random: Random, image: Plane, truth: Truth) -> tuple[Plane, Truth]:
    colonies = step(random.field(random.uniform(10, 40)) - random.uniform(-0.3, 1), 0.3)
    colonies = colonies[:CROP, :CROP, None]
    _, foreground, _ = truth.regions.transpose(2, 0, 1)
    bare = np.median(image[foreground <= np.quantile(foreground, 0.05)], axis=0)
    image = bare + (image - bare) * colonies
    return image, truth._replace(objects=truth.objects * colonies, regions=truth.regions * colonies)
