"""Put a segmentation that was made elsewhere into the viewer, with its image."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from napari.layers import Labels, Layer

from ..corrections.file import fingerprint
from ..formats.on_disk import sliceable
from ..images.image import Image
from ..results.segmentation import Segmentation
from ..runtime.arrays import Lazy
from .guides import BOUNDARY_MAP, OTHER_LABELS
from .output import Ready
from .private import camera_of, compile_display
from .reader import LayerData, image_layers

ROLES = {"mask": "mask", "seeds": "seeds", "superpixels": "superpixels", "labels": OTHER_LABELS}


class Opened(NamedTuple):
    """Prepared off the window's thread."""

    ready: Ready
    name: str
    images: list[LayerData]
    guides: dict[str, Lazy]  # by role
    layers: Sequence[Any] = ()  # of the images, if they are in the viewer already

    @classmethod
    def of(cls, labelled: Segmentation, name: str) -> Opened:
        compile_display()
        image: Image = labelled.measured
        guides = {}
        for field, role in ROLES.items():
            if guide := getattr(labelled.frames[0].plan.guides, field):
                order = [guide.axes.index(axis) for axis in image.label_axes]
                guides[role] = sliceable(guide.data).transpose(order)
        if image.data is not labelled.image.data:
            guides[BOUNDARY_MAP] = labelled.image.data
        ready = Ready.of(labelled, fingerprint(image))._replace(is_saved=True)
        return cls(ready, name, image_layers(image, name), guides)


def turns_to_show(
    viewer: Any, opened: Opened, show: Callable[[Opened], object]
) -> list[Callable[[], object]]:
    """napari takes a tenth of a second to add a layer, so each image gets a turn of its own."""
    layers: list[Any] = []

    def add(image: LayerData) -> None:
        layers.extend(add_images(viewer, [image], []))

    def finish() -> None:
        if all(layer in list(viewer.layers) for layer in layers):
            show(opened._replace(layers=layers))

    return [*(partial(add, image) for image in opened.images), finish]


def add_images(viewer: Any, images: list[LayerData], spare: list[Any]) -> list[Any]:
    """``spare`` layers are used again if they fit, so that going through a folder adds none."""
    fits = len(spare) == len(images) and all(
        layer in list(viewer.layers)
        and not (layer.multiscale or isinstance(data, list))
        and layer.data.ndim == data.ndim
        and layer.rgb == options["rgb"]
        and layer.axis_labels == options.get("axis_labels")
        for layer, (data, options, _) in zip(spare, images, strict=False)
    )
    if not fits:
        return [viewer.add_layer(Layer.create(*one)) for one in images]
    for layer, (data, options, _) in zip(spare, images, strict=True):
        layer.data = data
        stated = {"units": ("pixel",) * layer.ndim} | options
        for name in ("name", "scale", "translate", "units", "metadata"):
            setattr(layer, name, stated[name])
    return spare


def show_alone(viewer: Any, layers: list[Any]) -> None:
    """Hide all others, and fill the canvas with the first, however large the others are."""
    for layer in viewer.layers:
        layer.visible = any(layer is one for one in layers)
    viewer.reset_view()
    own = layers[0].extent.world[:, -2:]
    everything = viewer.layers.extent.world[:, -2:]
    if viewer.dims.ndisplay == 2 and not np.allclose(own, everything):
        camera = camera_of(viewer)
        camera.center = tuple(own.mean(0))
        camera.zoom *= np.min(np.ptp(everything, axis=0) / np.ptp(own, axis=0).clip(1e-12))


def add_guides(viewer: Any, opened: Opened, transform: dict[str, Any]) -> dict[str, Any]:
    layers = {}
    for role, data in opened.guides.items():
        options = {"name": f"{opened.name} {role}", "visible": False, **transform}
        if role == BOUNDARY_MAP:
            layers[role] = viewer.add_image(data, **options)
        else:
            layers[role] = viewer.add_layer(Labels(data, **options))
    return layers
