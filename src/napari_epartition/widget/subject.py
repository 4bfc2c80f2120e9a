"""What the Measure widget measures: any Labels layer, against any image."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..images.image import Image
from ..measurements.table import neighbour_table, region_table
from ..results import tables
from ..results.writing import Labelled
from ..runtime.arrays import Array, Lazy
from ..store.labels import Labels
from ..store.stack import Stack
from .form import BY_IMAGE
from .guides import guide_array
from .order import WHOLE_IMAGE, Order
from .output import Output
from .placement import Placement
from .source import describe, finest
from .state.form import FormState


@dataclass(frozen=True)
class _Plain:
    """Labels that no run of ours has made."""

    image: Image
    labels: Labels
    nucleus_mask = None


@dataclass(frozen=True)
class Subject:
    viewer: Any
    layer: Any
    image_layer: Any  # None to measure shapes alone

    @property
    def output(self) -> Output | None:
        """If the layer is a result on this very image."""
        output = Output.of(self.layer)
        if output and output.is_among_images(self.image_layer, self.viewer.layers):
            return output
        return None

    def _order(self) -> Order:
        """With the axes and the pixel size that were typed for the image, if any."""
        keywords = FormState(BY_IMAGE, image=self.image_layer).keywords()
        return Order.of(self.viewer, self.image_layer, keywords, WHOLE_IMAGE, {})

    def _labels_and_image(self) -> tuple[Lazy, Image]:
        if self.image_layer is None:
            output = Output.of(self.layer)
            data = finest(self.layer)
            if output:
                labels = output.placement.plain(data)
                image = output.segmentation.image
                return labels, replace(image, data=labels, axes=image.label_axes)
            image = describe(self.layer)
            return data, replace(image, axes=image.axes or "TZYX"[-data.ndim :]).checked()
        order = self._order()
        image = order.request_with_pixels().image
        labels = guide_array(self.layer, self.image_layer, order.axes, None)
        if tuple(labels.shape) != image.label_shape:
            raise ValueError(f"'{self.layer.name}' lacks some axes of '{self.image_layer.name}'")
        return labels, image

    def measuring(self) -> Callable[[], pd.DataFrame]:
        if output := self.output:
            return output.measuring()
        with_intensity = self.image_layer is not None
        return partial(region_table, *self._labels_and_image(), with_intensity=with_intensity)

    def pairing(self) -> Callable[[], pd.DataFrame]:
        if output := self.output:
            return partial(tables.neighbours, output.as_shown())
        return partial(neighbour_table, *self._labels_and_image(), None)

    def labelled(self) -> Labelled:
        if output := self.output:
            return output.as_shown()
        labels, image = self._labels_and_image()
        if not isinstance(labels, np.ndarray):
            import dask.array

            labels = dask.array.asarray(labels)
        order = [image.label_axes.index(axis) for axis in image.standard_axes]
        stack = Stack(labels.astype(np.int32).transpose(order), image.standard_axes)
        return _Plain(image, Labels([stack]))

    def frame_of_reference(self) -> tuple[Image, Placement]:
        """The axes and the pixel size that the table has, and where its positions lie."""
        if output := Output.of(self.layer):
            return output.segmentation.image, output.placement
        if self.image_layer is None:
            return self._labels_and_image()[1], Placement({}, None)
        order = self._order()
        has_channel_axis = self.layer.ndim > len(order.request().image.label_axes)
        repeated = order.placement.repeated if has_channel_axis else None
        return order.request().image, Placement({}, repeated)

    def time_in_view(self) -> int:
        image, placement = self.frame_of_reference()
        here = placement.position(self.layer.world_to_data(self.viewer.dims.point))
        return round(here[image.label_axes.index("T")]) if "T" in image.label_axes else 0

    def coordinates_of(self, row: pd.Series) -> Array:
        """Of a region's centre in the layer's data."""
        image, placement = self.frame_of_reference()
        is_in_pixels = "centroid_x_pixels" in row
        steps = dict(zip("ZYX", (1, 1, 1) if is_in_pixels else image.voxel, strict=True))
        position = {"T": row["frame"]}
        for axis, step in steps.items():
            centroid = row.filter(like=f"centroid_{axis.lower()}_")
            position[axis] = centroid.iloc[0] / step if len(centroid) else 0
        return placement.coordinates([position[axis] for axis in image.label_axes])
