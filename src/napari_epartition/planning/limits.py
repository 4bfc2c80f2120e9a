"""What counts as large, and how large a block may be."""

import math

from ..images.frames import Frame

LARGE = 2**26  # pixels. Fixed, so that labels do not depend on the machine.
BLOCK = {2: 2048, 3: 256}  # the side of a large frame's blocks, in a plane and in a volume
SMALLEST_BLOCK = 64
MOST_WORK = 1.5 * 256**3  # pixels in a block, at the size that the detector works at
CHUNK = {2: 1024, 3: 128}  # the longest side of a stored chunk


def is_large(pixels: float) -> bool:
    """Whether that is too much to hold at once: it is worked on by blocks, and kept on disk."""
    return pixels > LARGE


def block_sides(frame: Frame, enlargement: float, tile: int | None) -> tuple[int, ...]:
    """``enlargement`` is how many pixels the work takes for each one of the frame."""
    if tile is None and not is_large(math.prod(frame.shape) * enlargement):
        return frame.shape

    def sides(longest: int) -> tuple[int, ...]:
        return tuple(min(longest, length) for length in frame.shape)

    if tile is None:
        tile = BLOCK[frame.ndim]
        depth = frame.shape[0]
        while tile > SMALLEST_BLOCK and tile**2 * min(tile, depth) * enlargement > MOST_WORK:
            tile //= 2
    return sides(tile)


def chunk_sides(frame: Frame, block: tuple[int, ...]) -> tuple[int, ...]:
    """No chunk lies in two blocks, so that blocks can be written at the same time."""
    longest = CHUNK[frame.ndim]
    sides = []
    for side, length in zip(block, frame.shape, strict=True):
        can_be_divided = side % longest == 0 or side == length
        sides.append(min(longest, length) if can_be_divided else side)
    return tuple(sides)
