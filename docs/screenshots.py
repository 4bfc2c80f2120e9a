"""Make the manual's pictures from the generated samples: ``python -m docs.screenshots``."""

from pathlib import Path

import napari
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

FOLDER = Path(__file__).with_name("images")


def main() -> None:
    viewer = napari.Viewer()
    viewer.window.resize(1200, 800)
    viewer.open_sample("napari-epartition", "epithelium")
    dock, widget = viewer.window.add_plugin_dock_widget("napari-epartition", "Segment")
    dock.parent().resizeDocks([dock], [360], Qt.Orientation.Horizontal)

    def settle() -> None:
        QTest.qWait(600)
        while widget.runner.busy or widget.tables.runner.busy:
            QTest.qWait(300)

    def shoot(name: str) -> None:
        settle()
        picture = Image.fromarray(viewer.window.screenshot(flash=False)).convert("RGB")
        picture.quantize(256, Image.Quantize.FASTOCTREE).save(FOLDER / name, optimize=True)

    widget.run()
    settle()
    viewer.reset_view()
    layer = widget.output.layer
    layer.contour = 1
    layer.opacity = 1
    shoot("run.png")
    widget.correcting.next_doubt()
    shoot("correct.png")

    widget.correcting.follow(widget.output)
    for earlier in viewer.layers:
        earlier.visible = False
    viewer.open_sample("napari-epartition", "nuclei")
    widget.run()
    settle()
    viewer.reset_view()
    widget.output.layer.contour = 2
    widget.output.layer.opacity = 1
    widget.open_measure()
    _, measure = viewer.window.add_plugin_dock_widget("napari-epartition", "Measure")
    settle()
    measure.across.value = "intensity_mean"
    measure.is_gated.value = True
    shoot("table.png")
    viewer.close()


if __name__ == "__main__":
    main()
