"""What the microscope, the camera and the file format do to a scene."""

import cv2
import numpy as np
from numpy.typing import NDArray

from .scenes.textures import Plane, Random, blur, step


def resize(image: Plane, shape: tuple[int, ...]) -> Plane:
    """To (rows, columns), keeping a channel axis: by area to shrink, by cubics to enlarge."""
    shrinks = shape[0] <= image.shape[0] and shape[1] <= image.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return np.dstack(
        [cv2.resize(plane, shape[1::-1], interpolation=method) for plane in cv2.split(image)]
    )


def smudged(random: Random, image: Plane, objects: NDArray[np.bool_]) -> Plane:
    """With stains, bubbles and dust out of focus: as large as objects, but much fainter."""
    if not 0 < objects.mean() < 0.9:
        return image
    contrast = np.percentile(
        np.abs(image[objects] - np.median(image[~objects][::7], 0)), 60, axis=0
    )
    scale = random.log_uniform(5, 45)
    if random.chance(0.5):
        smudges = 0.5 * random.clouds(scale / 3, scale * 2)
    else:
        smudges = step(
            random.field(scale, random.log_uniform(1, 2)) - random.uniform(0.5, 1.8),
            random.log_uniform(0.2, 1.5),
        )
    strength = random.log_uniform(0.02, 0.16) * (1 if random.chance(0.5) else -1)
    smudges = (strength * smudges[: len(image), : len(image), None] * contrast).astype(np.float32)
    return image + smudges - smudges.min()


def photograph(random: Random, image: Plane, size: float, noisiest: float) -> Plane:
    """Blur, uneven light, coarse or oblong pixels, noise, and what a camera and a file add."""
    shape = image.shape
    brightest = np.maximum(np.percentile(image[::2, ::2], 99.8, axis=(0, 1)), 0.05)
    image = (np.maximum(image, 0) / brightest).astype(np.float32)
    pixel = np.ones(2)  # the camera's, in the scene's
    if random.chance(0.15):  # a section along z
        pixel[0] = random.uniform(1, max(1, min(5, size / 4.5)))
        image = blur(image, 0.5, max(0.5, min(size, 40) * random.uniform(0.02, 0.1)))
    elif random.chance(0.3):  # small objects, enlarged for the detector
        pixel[:] = random.uniform(1, max(1, min(4, size / 6)))
    image = blur(image, random.log_uniform(0.25, 1.3)).reshape(shape)
    if random.chance(0.5):
        image = _unevenly_lit(random, image)
    image = resize(image, tuple(round(side) for side in shape[:2] / pixel))
    noise = random.log_uniform(noisiest / 50, noisiest) / float(pixel.max()) ** 0.5
    image = _stored(random, _noisy(random, image, noise))
    return resize(image.astype(np.float32), shape)


def _unevenly_lit(random: Random, image: Plane) -> Plane:
    contrast = min(1, 0.1 + 2.5 * image.std((0, 1)).max() / max(image.mean(), 0.01))
    light = resize(random.white((3, 3)), image.shape) * random.uniform(0, 0.4) * contrast
    return image * np.exp(light) + random.maybe(0.3, 0, 0.25) * (1 + light[::-1])


def _noisy(random: Random, image: Plane, noise: float) -> Plane:
    shot_share = random.maybe(0.6, 0.3, 0.97)
    spread = noise * np.sqrt(1 - shot_share + shot_share * np.abs(image))
    image = image + spread * random.white(image.shape)
    if random.chance(0.06):  # rows differ
        image += noise * random.uniform(0.2, 0.8) * random.white((len(image), 1, 1))
    if random.chance(0.08):
        heat = random.uniform(0.3, 3)
        is_hot = random.rng.random(image.shape) < random.log_uniform(1e-4, 3e-3)
        image += heat * is_hot
    return image


def _stored(random: Random, image: Plane) -> Plane:
    """Saturated, clipped below, with few grey levels, or as a JPEG."""
    if random.chance(0.15):
        middle, top = np.percentile(image[::2, ::2], [50, 99.5], axis=(0, 1))
        image = np.minimum(image, middle + (top - middle) * random.uniform(0.5, 1) + 0.05)
    if random.chance(0.12):
        floor = np.percentile(image[::2, ::2], random.uniform(1, 30), axis=(0, 1))
        image = np.maximum(image, floor)
    if random.chance(0.1):
        levels = random.log_uniform(25, 200)
        image = np.rint(image * levels) / levels
    if random.chance(0.08) and image.shape[2] != 2:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(35, 90))]
        _, jpeg = cv2.imencode(".jpg", np.clip(image * 170 + 20, 0, 255).astype(np.uint8), quality)
        image = cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED).reshape(image.shape) / 170
    return image


def present(random: Random, image: Plane) -> Plane:
    """Three channels in about [0, 1], as if scaled with the rest of a larger image."""
    if image.shape[2] == 1 and random.chance(0.04):  # beside a channel that holds only noise
        image = np.dstack([image, random.white(image.shape)])
    low, high = np.percentile(image[::2, ::2], [0.5, 99.8], axis=(0, 1)).astype(np.float32)
    image = (image - low) / np.maximum(high - low, 1e-3)
    if random.chance(0.7):
        gain = random.log_uniform(0.15, 1) if random.chance(0.25) else random.log_uniform(0.7, 1.4)
        image = image * gain * np.exp(0.12 * random.white(image.shape[2:]))
        image += random.uniform(-0.1, 0.1) + random.maybe(0.4, 0, 1) * max(0, 1 - gain)
    if image.shape[2] == 2:
        image = np.dstack([image, image.mean(2)])
    image = np.broadcast_to(image, (*image.shape[:2], 3))[..., random.rng.permutation(3)]
    return np.clip(image, -0.5, 2.5).astype(np.float32)
