"""A zip of ROIs for ImageJ's ROI Manager."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from ..images.image import Image
from .rings import Outline, Polygon

LONGEST_SIDE = 60_000  # pixels: the format has 16 bits for a position
MOST_CORNERS = 2**15 - 1  # likewise, of a traced ROI
MOVE_TO = 0  # the steps of a composite ROI
LINE_TO = 1
CLOSE = 4


def write_rois(path: Path, outlines: Iterable[Outline], image: Image) -> None:
    """A ROI is named by its id; in a stack, after its frame and plane, which count from 0."""
    if max(image.sizes["Y"], image.sizes["X"]) > LONGEST_SIDE:
        raise ValueError(f"ImageJ's ROIs end at {LONGEST_SIDE:,} pixels: save GeoJSON instead")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for outline in outlines:
            places = (("t", outline.time, "T"), ("z", outline.z, "Z"))
            prefix = "".join(
                f"{name}{index}-" for name, index, axis in places if image.sizes[axis] > 1
            )
            for suffix, polygons in (("", outline.polygons), ("-nucleus", outline.nucleus)):
                if polygons:
                    roi = _roi(polygons)
                    roi.name = f"{prefix}{outline.label}{suffix}"
                    _place(roi, outline, image)
                    archive.writestr(f"{roi.name}.roi", roi.tobytes())


def _roi(polygons: list[Polygon]) -> ImagejRoi:
    rings = [ring for polygon in polygons for ring in polygon]
    corners = np.concatenate(rings)
    roi = ImagejRoi()
    roi.left, roi.top = corners.min(0).tolist()
    roi.right, roi.bottom = corners.max(0).tolist()
    if len(rings) == 1 and len(corners) <= MOST_CORNERS:
        roi.roitype = ROI_TYPE.TRACED
        roi.n_coordinates = len(corners)
        roi.integer_coordinates = (corners - (roi.left, roi.top)).astype(np.int32)
        return roi
    steps = []
    for ring in rings:
        drawn = np.column_stack([np.full(len(ring), LINE_TO), ring])
        drawn[0, 0] = MOVE_TO
        steps += [*drawn.ravel().tolist(), CLOSE]
    roi.roitype = ROI_TYPE.RECT  # as ImageJ marks a composite one
    roi.multi_coordinates = np.array(steps, np.float32)
    roi.shape_roi_size = len(steps)
    return roi


def _place(roi: ImagejRoi, outline: Outline, image: Image) -> None:
    """ImageJ counts from 1, and takes 0 for all."""
    long_axes = [axis for axis in "TCZ" if image.sizes[axis] > 1]
    if len(long_axes) > 1:
        roi.z_position = outline.z + 1
        roi.t_position = outline.time + 1
    elif long_axes not in ([], ["C"]):
        roi.position = outline.z + outline.time + 1
