import numpy as np
import pytest
import tifffile
import zarr

import napari_epartition as ep
from vendor_files import FILES


def test_what_napari_opens_itself_it_still_opens_without_a_question(
    viewer, widget, tmp_path, discs
):
    tifffile.imwrite(tmp_path / "a.tif", discs)
    for path in (tmp_path / "a.tif", tmp_path):
        (layer,) = viewer.open(path, plugin=None)
        assert layer.source.reader_plugin == "napari"


def test_what_we_claim_opens_alone_and_as_a_list(viewer, widget):
    assert len(viewer.open(FILES / "mosaic.czi", plugin=None)) == 4
    assert len(viewer.open([FILES / "colour.czi"] * 2, stack=True, plugin=None)) == 12


@pytest.mark.parametrize("shape", [(3, 40, 50, 3), (40, 50, 4)])
def test_colour_shows_as_colour(open_with_ours, tmp_path, shape):
    tifffile.imwrite(tmp_path / "a.tif", np.ones(shape, np.uint8), photometric="rgb", metadata=None)
    (layer,) = open_with_ours(tmp_path / "a.tif")
    assert layer.rgb


@pytest.mark.parametrize("reader", ["napari", "ours"])
def test_the_widget_has_the_files_calibration_with_either_reader(
    viewer, widget, open_with_ours, run, tmp_path, discs, reader
):
    group = zarr.open_group(tmp_path / "a.zarr", mode="w")
    group.create_array("0", data=np.stack([discs, discs]))
    axes = [{"name": "t", "type": "time", "unit": "minute"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "yx"]
    steps = [
        {"type": "scale", "scale": [2, 0.5, 0.5]},
        {"type": "translation", "translation": [0, 100, 200]},
    ]
    level = {"path": "0", "coordinateTransformations": steps}
    group.attrs["ome"] = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": [level]}]}
    if reader == "ours":
        open_with_ours(tmp_path / "a.zarr" / "zarr.json")
    else:
        viewer.open(tmp_path / "a.zarr", plugin=None)
    labels = run()
    assert np.array_equal(labels.translate, viewer.layers[0].translate)
    table = widget.output.measuring()()
    assert table.equals(ep.segment(tmp_path / "a.zarr").measure())
    assert {"time_s", "position_x_um", "area_um2"} <= set(table)
