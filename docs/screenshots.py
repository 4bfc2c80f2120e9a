"""Make the manual's pictures from the generated samples: ``python -m docs.screenshots``."""

from __future__ import annotations

from pathlib import Path

import napari
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

FOLDER = Path(__file__).with_name("images")


def main() -> None:
    viewer = napari.Viewer()
    viewer.window.resize(1200, 720)
    viewer.open_sample("napari-epartition", "epithelium")
    dock, widget = viewer.window.add_plugin_dock_widget("napari-epartition", "Segment")
    dock.parent().resizeDocks([dock], [350], Qt.Orientation.Horizontal)

    def settle() -> None:
        QTest.qWait(500)
        while widget.runner.busy or widget.tables.runner.busy:
            QTest.qWait(300)

    def shoot(name: str, tab: int) -> None:
        widget.tabs.setCurrentIndex(tab)
        settle()
        picture = Image.fromarray(viewer.window.screenshot(flash=False)).convert("RGB")
        picture.quantize(256, Image.Quantize.FASTOCTREE).save(FOLDER / name, optimize=True)

    widget.run()
    settle()
    viewer.reset_view()
    widget.output.layer.opacity = 0.4
    shoot("run.png", 3)
    viewer.theme, widget.tables.colour.value = "light", "area_um2"
    shoot("table.png", 1)
    viewer.theme, widget.tables.colour.value = "dark", "id"
    widget.output.layer.contour = 1
    widget.output.layer.opacity = 1
    while not (doubt := widget.correcting.review.current) or not all(
        80 < i < 430 for i in doubt[0]
    ):
        widget.correcting.next_doubt()
        settle()
    shoot("correct.png", 0)
    viewer.close()


if __name__ == "__main__":
    main()
