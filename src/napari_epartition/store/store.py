"""What the engine needs of a store, and the store in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from ..graph.block import BlockGraph
from ..images.frames import in_axes
from ..images.image import Image
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from .stack import Stack


class Store(Protocol):
    """What a run keeps, so that it can be solved again and corrected. Blocks go by number."""

    @property
    def superpixels(self) -> Stack:
        """Numbered from 1 within each block."""

    @property
    def boundary(self) -> Stack:
        """NaN outside the mask."""

    def claim(self, time: int, block: int, key: Callable[[], str]) -> bool:
        """Whether the block has to be built, since no earlier run left it with this key."""

    def save_pixels(self, time: int, box: Box, superpixels: Array, boundary: Array) -> None:
        """The arrays may be kept as they are, and must not be changed afterwards."""

    def save_graph(self, time: int, block: int, graph: BlockGraph) -> None: ...

    def load_graph(self, time: int, block: int) -> BlockGraph: ...

    def new_labels(self, chunk: tuple[int, ...] | None = None) -> list[Stack]:
        """Empty labels, and their coarser levels if they are to be shown lazily."""

    def beside(self, chunk: tuple[int, ...], key: str) -> Store:
        """For another plan on the same image, while the run lasts."""

    def each[T, R](
        self, stage: str, work: Callable[[T], R], items: Sequence[T], memory: float = 0
    ) -> list[R]:
        """``work`` on each item, by whichever workers can reach this store."""


def _empty(image: Image, dtype: Any) -> Stack:
    axes = image.standard_axes
    return Stack(np.empty([image.sizes[axis] for axis in axes], dtype), axes)


def _with_block(stack: Stack, time: int, box: Box, block: Array) -> Stack:
    """A block that fills the stack takes the place of its array, which saves a copy."""
    if block.size < stack.data.size:
        stack.write(time, box, block)
        return stack
    return replace(stack, data=np.ascontiguousarray(in_axes(block, stack.axes), stack.data.dtype))


@dataclass(eq=False)
class MemoryStore:
    superpixels: Stack
    boundary: Stack
    graphs: dict[tuple[int, int], BlockGraph] = field(default_factory=dict)

    @classmethod
    def create(cls, image: Image) -> MemoryStore:
        return cls(_empty(image, np.int32), _empty(image, np.float32))

    def claim(self, time: int, block: int, key: Callable[[], str]) -> bool:
        return True

    def save_pixels(self, time: int, box: Box, superpixels: Array, boundary: Array) -> None:
        self.superpixels = _with_block(self.superpixels, time, box, superpixels)
        self.boundary = _with_block(self.boundary, time, box, boundary)

    def save_graph(self, time: int, block: int, graph: BlockGraph) -> None:
        self.graphs[time, block] = graph

    def load_graph(self, time: int, block: int) -> BlockGraph:
        return self.graphs[time, block]

    def new_labels(self, chunk: tuple[int, ...] | None = None) -> list[Stack]:
        return [Stack(np.empty_like(self.superpixels.data), self.superpixels.axes)]

    def beside(self, chunk: tuple[int, ...], key: str) -> MemoryStore:
        superpixels, boundary = (
            replace(one, data=np.empty_like(one.data)) for one in (self.superpixels, self.boundary)
        )
        return MemoryStore(superpixels, boundary)

    def each[T, R](
        self, stage: str, work: Callable[[T], R], items: Sequence[T], memory: float = 0
    ) -> list[R]:
        return in_threads(stage, work, items, memory)
