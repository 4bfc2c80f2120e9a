"""Open any image with our reader, whichever one napari would choose for it."""

from pathlib import Path

import napari
from napari.layers import Layer
from qtpy.QtWidgets import QApplication, QFileDialog

from ..formats.read import READERS
from .private import plain_viewer
from .reader import read_layers

IN_A_STORE = ("zarr.json", ".zattrs")


def open_images(viewer: napari.Viewer) -> None:
    """A store is a folder, so it is chosen by any file in it."""
    patterns = " ".join([*(f"*{suffix}" for suffix in READERS), *IN_A_STORE])
    title = "Open images. For OME-Zarr, choose any file inside it"
    names, _ = QFileDialog.getOpenFileNames(
        QApplication.activeWindow(), title, "", f"Images ({patterns});;All files (*)"
    )
    paths = dict.fromkeys(str(_store_or_file(Path(name))) for name in names)
    viewer = plain_viewer(viewer)
    for layer in read_layers(list(paths)):
        viewer.add_layer(Layer.create(*layer))
    if paths:
        viewer.reset_view()


def _store_or_file(path: Path) -> Path:
    stores = (folder for folder in path.parents if folder.suffix.lower() == ".zarr")
    is_image = path.suffix.lower() in READERS
    return path if is_image else next(stores, path)
