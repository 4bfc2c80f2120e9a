"""Random numbers, smooth fields and clutter, from which scenes are painted."""

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Labels = NDArray[np.int32]
SIDE = 160  # of a scene, in pixels
MOST_SPOTS = 900
MOST_STRANDS = 80


def blur(plane: Plane, sigma: float, sigma_y: float = 0) -> Plane:
    if sigma < 0.3 and not sigma_y:
        return plane
    if sigma > 6 and not sigma_y:
        small = cv2.resize(plane, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        return cv2.resize(blur(small, min(sigma / 4, 6)), plane.shape[1::-1])
    return cv2.GaussianBlur(plane, (0, 0), sigma, sigmaY=sigma_y)


def step(x: Plane, width: float = 1.0) -> Plane:
    """A soft step from 0 to 1 at x = 0."""
    return np.clip(0.5 + x / width, 0, 1).astype(np.float32)


class Random:
    """A seeded source of the random things that scenes are made of."""

    def __init__(self, *seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def uniform(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def maybe(self, probability: float, low: float, high: float) -> float:
        """An effect's strength, or 0 where the effect is absent."""
        return self.uniform(low, high) if self.chance(probability) else 0.0

    def per_label(self, labels: Labels, low: float, high: float) -> Plane:
        """One random value for each label, painted on it."""
        return self.rng.uniform(low, high, labels.max() + 1).astype(np.float32)[labels]

    def white(self, shape: tuple[int, ...] = (SIDE, SIDE)) -> Plane:
        return self.rng.standard_normal(shape, np.float32)

    def field(self, scale: float, stretch: float = 1.0) -> Plane:
        """Smooth noise of about unit spread, with features ``scale`` pixels across."""
        scale = max(scale, 1.0)
        side = int(1.5 * SIDE / scale) + 6
        turn = self.uniform(0, 2 * np.pi)
        cos = np.cos(turn) / scale
        sin = np.sin(turn) / scale
        linear = np.array([[cos / stretch, sin / stretch], [-sin, cos]])
        shift = side / 2 + self.rng.random(2) - linear @ (SIDE / 2, SIDE / 2)
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if scale > 2 else cv2.INTER_LINEAR)
        grid = self.white((side, side))
        return 1.15 * cv2.warpAffine(grid, np.c_[linear, shift], (SIDE, SIDE), flags=flags)

    def clouds(self, finest: float, coarsest: float) -> Plane:
        """Noise of about unit spread, with features of all sizes in a range."""
        scales = np.geomspace(max(finest, 1), max(coarsest, 1), 3)
        weights = self.rng.uniform(0.3, 1, 3)
        weights /= np.linalg.norm(weights)
        return sum(float(w) * self.field(s) for w, s in zip(weights, scales, strict=True))

    def spots(self, count: float, radius: float, *, rings: bool = False) -> Plane:
        """Scattered dots, or vesicles, with peaks of up to 1."""
        canvas = np.zeros((SIDE, SIDE), np.uint8)
        thickness = max(1, round(radius / 2)) if rings else -1
        spots = self.rng.random((min(self.rng.poisson(count), MOST_SPOTS), 4))
        for x, y, size, brightness in spots.tolist():
            centre = (int(x * SIDE * 8), int(y * SIDE * 8))  # in eighths of a pixel
            reach = int(radius * (0.5 + size) * 8)
            cv2.circle(canvas, centre, reach, int(90 + 165 * brightness), thickness, cv2.LINE_AA, 3)
        return blur(canvas.astype(np.float32) / 255, 0 if rings else 0.3 * radius)

    def strands(self, count: float, length: float, width: float) -> Plane:
        """Short curved fibres that enclose nothing."""
        canvas = np.zeros((SIDE, SIDE), np.uint8)
        for _ in range(min(self.rng.poisson(count), MOST_STRANDS)):
            headings = self.uniform(0, 7) + np.cumsum(self.rng.normal(0, 0.25, 8))
            steps = np.c_[np.cos(headings), np.sin(headings)] / len(headings)
            path = steps.cumsum(0) * length * self.uniform(0.4, 1.4)
            points = (path + self.rng.uniform(0, SIDE, 2)).astype(np.int32)
            brightness = int(self.uniform(90, 255))
            cv2.polylines(canvas, [points], False, brightness, max(1, round(width)), cv2.LINE_AA)
        return blur(canvas.astype(np.float32) / 255, 0.4 * width)
