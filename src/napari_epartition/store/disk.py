"""The store on disk. It lies inside the OME-Zarr store of the labels, as a group of its own."""

import errno
import math
import operator
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import zarr
from filelock import FileLock, Timeout

from ..formats import ome_zarr, ome_zarr_labels
from ..graph.block import BlockGraph
from ..images.image import Image
from ..runtime.arrays import Array, Box
from ..runtime.cluster import scheduled
from ..runtime.files import refuse_existing, remove, whole_file
from ..runtime.threads import in_threads
from .stack import Layers, Stack

GROUP = "epartition"
ARRAYS = {"superpixels": "<i4", "boundary": "<f2"}
DISK_PER_PIXEL = 0.02  # bytes: less than any image with objects in it needs


@dataclass(frozen=True, eq=False)
class DiskStore:
    folder: Path
    outline: Image  # the image's shape and calibration, without its pixels
    chunk: tuple[int, ...]
    superpixels: Stack
    boundary: Stack

    @classmethod
    def open(cls, folder: Path, image: Image, chunk: tuple[int, ...]) -> DiskStore:
        """With what it holds already."""
        group = zarr.open_group(folder, mode="a", zarr_format=2)
        stacks = {}
        for name, dtype in ARRAYS.items():
            if name not in group:
                ome_zarr_labels.create_array(group, name, image, chunk, dtype)
            stacks[name] = Stack(group[name], image.standard_axes)
        (folder / "graphs").mkdir(exist_ok=True)
        return cls(folder, image.outline(), chunk, **stacks)

    def _graph_path(self, time: int, block: int) -> Path:
        return self.folder / "graphs" / f"{time}_{block}.npz"

    def claim(self, time: int, block: int, key: Callable[[], str]) -> bool:
        graph_path = self._graph_path(time, block)
        key_path = graph_path.with_suffix(".key")
        wanted = key()
        if graph_path.exists() and key_path.read_text("ascii") == wanted:
            return False
        graph_path.unlink(missing_ok=True)
        key_path.write_text(wanted, "ascii")
        return True

    def save_pixels(self, time: int, box: Box, superpixels: Array, boundary: Array) -> None:
        writes = [
            partial(self.superpixels.write, time, box, superpixels),
            partial(self.boundary.write, time, box, boundary),
        ]
        in_threads("Storing", operator.call, writes)

    def save_graph(self, time: int, block: int, graph: BlockGraph) -> None:
        with whole_file(self._graph_path(time, block)) as part:
            np.savez(part, **graph.to_arrays())

    def load_graph(self, time: int, block: int) -> BlockGraph:
        with np.load(self._graph_path(time, block)) as arrays:
            return BlockGraph.from_arrays(arrays)

    def new_labels(self, chunk: tuple[int, ...] | None = None) -> list[Stack]:
        """They are removed from the disk once nothing refers to them."""
        path = Path(tempfile.mkdtemp(prefix="temporary-", dir=self.folder))
        levels = create_labels(path, self.outline, chunk or self.chunk)
        weakref.finalize(levels[0].data.store, shutil.rmtree, path, ignore_errors=True)
        return levels

    def beside(self, chunk: tuple[int, ...], key: str) -> DiskStore:
        return DiskStore.open(self.folder.with_name(key), self.outline, chunk)

    def each[T, R](
        self, stage: str, work: Callable[[T], R], items: Sequence[T], memory: float = 0
    ) -> list[R]:
        return scheduled(stage, work, items, memory)


def create_labels(path: Path, image: Image, chunk: Sequence[int]) -> list[Stack]:
    levels = ome_zarr_labels.create_labels(path, image, chunk)
    return [Stack(data, image.standard_axes) for data in levels]


def open_labels(path: Path, image: Image) -> list[Stack]:
    return [Stack(data, image.standard_axes) for data in ome_zarr.levels(path)]


@dataclass(frozen=True)
class Unfinished:
    """An OME-Zarr store that is being written. It gets its name only when it is finished."""

    out: Path
    store: DiskStore
    labels: list[Stack]

    def finish(self, layers: Layers) -> tuple[DiskStore, list[Stack], Layers]:
        """Move it into place, with further layers from `new_labels`, and give all from there."""
        refuse_existing(self.out)
        folder = self.store.folder
        image = self.store.outline
        for name, levels in layers.items():
            remove(folder / name)
            Path(levels[0].data.store.root).rename(folder / name)
        made = folder.with_name("labels")
        folder.rename(made / GROUP)
        made.rename(self.out)
        store = DiskStore.open(self.out / GROUP, image, self.store.chunk)
        moved = {name: open_labels(store.folder / name, image) for name in layers}
        return store, open_labels(self.out, image), moved


@contextmanager
def writing(out: Path, image: Image, chunk: tuple[int, ...], key: str) -> Iterator[Unfinished]:
    """Blocks that a stopped run with the same ``key`` has finished are still there."""
    out = out.absolute()
    folder = out.with_name(out.name + ".partial")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / "lock", blocking=False):
            needed = DISK_PER_PIXEL * math.prod(image.label_shape)
            if shutil.disk_usage(folder).free < needed:
                raise OSError(errno.ENOSPC, f"at least {needed / 1e9:,.1f} GB is needed")
            store = DiskStore.open(folder / key, image, chunk)
            yield Unfinished(out, store, create_labels(folder / "labels", image, chunk))
    except Timeout as error:
        raise RuntimeError(f"Another run is writing {out}") from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        advice = f"Make room and run again: the finished tiles in {folder} are kept"
        raise OSError(error.errno, f"The disk is full ({error.strerror}). {advice}") from error
    remove(folder)
