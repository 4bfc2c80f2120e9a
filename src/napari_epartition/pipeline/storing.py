"""Labels on disk. A store gets its name only when it is finished."""

from __future__ import annotations

import errno
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..contours.sample import Sample
from ..images import boxes, ome_zarr
from ..images.frames import in_axes, place
from ..images.image import Image
from ..runtime.arrays import Array, Box, Lazy
from ..runtime.cluster import scheduled
from ..runtime.files import refuse_existing, remove
from ..runtime.monitor import report
from .growing import grown
from .job import Job
from .solution import Report
from .tiles import Tiling

CHUNK = {2: 1024, 3: 128}  # the longest side of a chunk, where it divides a tile
DISK_PER_PIXEL = 0.02  # bytes: less than any image with objects in it needs

Prepare = Callable[[int], tuple[Job, Sample]]


def work_folder(out: Path) -> Path:
    return out.with_name(out.name + ".partial")


def in_memory(image: Image, prepare: Prepare, sides: tuple[int, ...]) -> tuple[Array, list[Report]]:
    with tempfile.TemporaryDirectory(prefix="epartition-", ignore_cleanup_errors=True) as folder:
        levels, reports = on_disk(
            image, prepare, sides, Path(folder, "labels.ome.zarr"), pyramid=False
        )
        report("Reading labels")
        return np.asarray(levels[0]), reports


def on_disk(
    image: Image, prepare: Prepare, sides: tuple[int, ...], out: Path, *, pyramid: bool = True
) -> tuple[list[Lazy], list[Report]]:
    """Segment every frame by tiles into an OME-Zarr store, and give its levels."""
    from filelock import FileLock, Timeout

    refuse_existing(out)
    folder = work_folder(out)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / "lock", blocking=False):
            needed = DISK_PER_PIXEL * float(np.prod(image.label_shape, dtype=float))
            if shutil.disk_usage(folder).free < needed:
                raise OSError(errno.ENOSPC, f"at least {needed / 1e9:,.1f} GB is needed")
            store = _Store.create(folder / "labels", image, sides)
            reports = []
            for time in range(image.sizes["T"]):
                job, sample = prepare(time)
                tiling = Tiling.of(job, sample, sides, folder)
                if job.fitted.settings.grow:
                    plain = _Store.create(folder / "before-growing", image, sides).levels[0]
                    reports.append(tiling.segment(plain, store.axes))
                    scheduled("Growing", partial(store.grow, job, plain), tiling.cores)
                else:
                    reports.append(tiling.segment(store.levels[0], store.axes))
            for level in range(1, len(store.levels) if pyramid else 0):
                chunks = boxes.grid(store.levels[level].shape, store.levels[level].chunks)
                scheduled("Writing the pyramid", partial(store.halve, level), chunks)
            refuse_existing(out)
            (folder / "labels").rename(out)
    except Timeout as error:
        raise RuntimeError(f"Another run is writing {out}") from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        advice = f"Make room and run again: the finished tiles in {folder} are kept"
        raise OSError(error.errno, f"The disk is full ({error.strerror}). {advice}") from error
    remove(folder)
    return ome_zarr.open_labels(out, image), reports


@dataclass(frozen=True)
class _Store:
    levels: list[Lazy]
    axes: str

    @classmethod
    def create(cls, path: Path, image: Image, sides: tuple[int, ...]) -> _Store:
        most = CHUNK[2 if image.sizes["Z"] == 1 else 3]
        lengths = [image.sizes[axis] for axis in "ZYX"]
        chunk = [
            most if side % most == 0 or side == n else side
            for side, n in zip(sides, lengths, strict=True)
        ]
        return cls(ome_zarr.create_labels(path, image, chunk), ome_zarr.store_axes(image))

    def grow(self, job: Job, plain: Lazy, core: Box) -> None:
        report("Growing")
        block = grown(job, plain, self.axes, core)
        self.levels[0][place(self.axes, job.frame.time, core)] = in_axes(block, self.axes)

    def halve(self, level: int, box: Box) -> None:
        report("Writing the pyramid")
        fine, coarse = self.levels[level - 1 : level + 1]
        steps = [1 + (a != b) for a, b in zip(fine.shape, coarse.shape, strict=True)]
        coarse[box] = fine[
            tuple(slice(p.start * k, p.stop * k, k) for p, k in zip(box, steps, strict=True))
        ]
