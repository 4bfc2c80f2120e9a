"""``epartition demo``: the main job, on a generated sample."""

import os
import sys
from pathlib import Path


def demo(out: Path) -> int:
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        import napari

        viewer = napari.Viewer()
        viewer.open_sample("napari-epartition", "nuclei")
        viewer.window.add_plugin_dock_widget("napari-epartition", "Segment")
        napari.run()
        return 0

    import tifffile

    from .. import samples
    from ..batch.folder import Batch
    from .progress_bar import run_and_report

    print("There is no display, so the sample is segmented to files.")
    sample = out / "nuclei.tif"
    if not sample.exists():
        out.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(
            sample, samples.nuclei()[0], imagej=True, resolution=(2, 2), metadata={"unit": "um"}
        )
    return run_and_report(Batch(inputs=[sample], out=out))
