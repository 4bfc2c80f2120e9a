"""Refuse a TIFF that lacks pixels. tifffile reads what there is, and only logs the loss."""

import json
import math
import struct
from collections.abc import Sequence
from typing import Any

from .on_disk import LAZY_ABOVE

# The description, where the strips or tiles lie, the resolution, the palette, the pyramid's levels
# and JPEG's tables.
NEEDED_TAGS = {270, 273, 279, 282, 283, 320, 324, 325, 330, 347}
MOST_COMPRESSION = 100_000  # zstd reaches a third of this, on a constant image


def check_complete(file: Any, wanted: Sequence[Any]) -> None:
    """``wanted`` are some of its series."""
    planes = sum(series.size // series.keyframe.size for series in file.series)
    stated_planes = (file.imagej_metadata or {}).get("images", 0)
    file.filehandle.seek(file.pages.next_page_offset or 0)
    pointer = file.filehandle.read(file.tiff.offsetsize)
    points_to_nothing = len(file.pages) and any(pointer)
    pixels = sum(series.size for series in file.series)
    stated_pixels = math.prod(_stated_shape(file))
    levels = [level for series in wanted for level in series.levels]
    if (
        planes < stated_planes
        or points_to_nothing
        or pixels < stated_pixels
        or (len(file.pages) and any(_has_lost_tags(file, file.pages[end]) for end in (0, -1)))
        or any(map(_lacks_pixels, levels))
    ):
        raise ValueError(
            "some of its pixels are missing, so it is truncated or lacks its companion files"
        )


def _stated_shape(file: Any) -> list[int]:
    """Of the first series, in a file that tifffile wrote."""
    description = file.pages.first.description if len(file.pages) else ""
    return list(json.loads(description)["shape"]) if description.startswith('{"shape":') else [0]


def _has_lost_tags(file: Any, page: Any) -> bool:
    """tifffile leaves out a tag whose values lie beyond the end."""
    if page.offset is None or getattr(page, "is_virtual", False):
        return False
    page = page.aspage()
    layout = file.tiff
    file.filehandle.seek(page.offset)
    (count,) = struct.unpack(layout.tagnoformat, file.filehandle.read(layout.tagnosize))
    entries = file.filehandle.read(count * layout.tagsize)
    if len(entries) < count * layout.tagsize or not file.filehandle.read(1):
        return True
    starts = range(0, len(entries), layout.tagsize)
    codes = {struct.unpack_from(f"{file.byteorder}H", entries, start)[0] for start in starts}
    are_levels_lost = any(offset >= file.filehandle.size for offset in page.subifds or ())
    return are_levels_lost or any(code not in page.tags for code in codes & NEEDED_TAGS)


def _lacks_pixels(level: Any) -> bool:
    if level.dataoffset is not None:
        return bool(level.dataoffset + level.nbytes > level.keyframe.parent.filehandle.size)
    return any(page is None or _page_lacks_pixels(page) for page in level.pages)


def _page_lacks_pixels(page: Any) -> bool:
    layout = page.keyframe
    counts = page.databytecounts
    if min(len(counts), len(page.dataoffsets)) < math.prod(layout.chunked):
        return True
    decoded = math.prod(layout.chunks) * layout.bitspersample / 8
    if decoded > max(LAZY_ABOVE, MOST_COMPRESSION * max(counts)):
        return True
    is_sparse = 0 in counts  # the empty tiles of a slide need not be stored
    is_plain = layout.compression == 1 and not (is_sparse or layout.is_subsampled)
    if is_plain and sum(counts) < layout.size * layout.bitspersample // 8:
        return True
    ends = (start + count for start, count in zip(page.dataoffsets, counts, strict=False))
    return bool(max(ends) > page.parent.filehandle.size)
