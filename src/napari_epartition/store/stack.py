"""An array with a value for each pixel of each frame, which is read and written by box."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..images import boxes
from ..images.frames import fetch, in_axes, place, unplace
from ..runtime.arrays import Array, Box, Lazy


@dataclass(frozen=True, eq=False)
class Stack:
    data: Lazy  # numpy or zarr
    axes: str  # those of TZYX that the image has, in that order

    @property
    def in_memory(self) -> bool:
        return isinstance(self.data, np.ndarray)

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return self._along("ZYX", self.data.shape)

    @property
    def frame_count(self) -> int:
        (count,) = self._along("T", self.data.shape)
        return count

    @property
    def chunks(self) -> list[Box]:
        return self.chunks_in(boxes.whole(self.frame_shape))

    def chunks_in(self, block: Box) -> list[Box]:
        """The parts of a block that are cheap to read and write by themselves."""
        shape = boxes.shape_of(block)
        if self.in_memory:
            parts = boxes.slabs(shape)
        else:
            parts = boxes.grid(shape, self._along("ZYX", self._chunk))
        return [boxes.shifted(part, block) for part in parts]

    @property
    def _chunk(self) -> tuple[int, ...]:
        return tuple(getattr(self.data, "chunksize", self.data.chunks))  # dask's, or zarr's

    def _along(self, axes: str, lengths: tuple[int, ...]) -> tuple[int, ...]:
        present = dict(zip(self.axes, lengths, strict=True))
        return tuple(present.get(axis, 1) for axis in axes)

    def read(self, time: int, box: Box) -> Array:
        """It may be a view, which must not be changed."""
        (block,) = fetch(self.data, self.axes, time, box)
        return block

    def write(self, time: int, box: Box, block: Array) -> None:
        self.data[place(self.axes, time, box)] = in_axes(block, self.axes)

    def as_array(self, axes: str, read: Callable[[int, Box], Array] | None = None) -> Lazy:
        """As users get it: with the axes in their order, and lazy unless it is in memory.

        ``read`` gives other values in place of its own.
        """
        order = [self.axes.index(axis) for axis in axes]
        if not self.in_memory:
            return self._lazy(read or self.read).transpose(order)
        if read is None:
            return np.ascontiguousarray(self.data.transpose(order))
        copy = Stack(np.empty_like(self.data), self.axes)
        for time in range(self.frame_count):
            for box in self.chunks:
                copy.write(time, box, read(time, box))
        return copy.as_array(axes)

    def _lazy(self, read: Callable[[int, Box], Array]) -> Lazy:
        import dask.array

        dtype = np.float32 if self.data.dtype.kind == "f" else np.int32

        def read_chunk(_: Any, index: Box) -> Array:
            block = read(*unplace(self.axes, index))
            return in_axes(block, self.axes).astype(dtype, copy=False)

        if isinstance(self.data, dask.array.Array):  # another plugin's, which is never edited
            return self.data
        # A random name: a store that is written again under the same path must not hit a cache.
        return dask.array.from_array(
            self.data, self.data.chunks, name=False, getitem=read_chunk, meta=np.ndarray
        ).astype(dtype)


type Layers = dict[str, list[Stack]]  # by name, each with its levels
