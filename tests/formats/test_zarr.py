import numpy as np
import pytest
import zarr

import napari_epartition as ep

PIXELS = np.arange(2 * 24 * 32, dtype=np.uint16).reshape(2, 24, 32)
SCALE = {"type": "scale", "scale": [1, 0.5, 0.25]}
SHIFT = {"type": "translation", "translation": [0, 100, 200]}


def axes(names=("y", "x")):
    space = [{"name": name, "type": "space", "unit": "micrometer"} for name in names]
    return [{"name": "c", "type": "channel"}, *space]


def write(path, about, pixels=PIXELS, version="0.5"):
    group = zarr.open_group(path, mode="w")
    group.create_array("0", data=pixels)
    group.attrs["ome"] = {"version": version, "multiscales": [about]}
    return path


def older(names=("y", "x"), steps=(SCALE, SHIFT)):
    return {"axes": axes(names), "datasets": [{"path": "0", "coordinateTransformations": steps}]}


def newer():
    step = {"type": "sequence", "transformations": [SCALE, SHIFT], "output": {"name": "stage"}}
    systems = [{"name": "other", "axes": []}, {"name": "stage", "axes": axes()}]
    level = {"path": "0", "coordinateTransformations": [step]}
    return {"coordinateSystems": systems, "datasets": [level]}


def in_two_steps():
    shift = {"type": "translation", "translation": [0, 200, 800]}
    one = {"type": "scale", "scale": [1, 1, 1]}
    return older(steps=[one, shift]) | {"coordinateTransformations": [SCALE]}


@pytest.mark.parametrize("about", [older(), older(("row", "col")), newer(), in_two_steps()])
def test_every_way_to_state_the_calibration(tmp_path, about):
    image = ep.read(write(tmp_path / "a.zarr", about))
    assert (image.axes, image.spacing, image.unit) == ("CYX", (0.5, 0.25), "µm")
    assert image.origin == (0, 100, 200)


@pytest.mark.parametrize(
    ("about", "version", "cause"),
    [
        (older(("x", "depth")), "0.5", "which of its axes"),
        (older(steps=[{"type": "affine"}]), "0.5", "of type affine"),
        (older(), "0.10", "newer"),
    ],
)
def test_what_cannot_be_read_right_is_refused(tmp_path, about, version, cause):
    with pytest.raises(ValueError, match=cause):
        ep.read(write(tmp_path / "a.zarr", about, version=version))


def test_series_count_as_numbers_do(tmp_path):
    zarr.open_group(tmp_path / "a.zarr", mode="w")
    for number in range(12):
        write(tmp_path / "a.zarr" / str(number), older(), PIXELS + number)
    assert ep.read(tmp_path / "a.zarr", series=2).data[0, 0, 0] == 2


def test_a_cut_chunk_is_named_as_damage(tmp_path):
    path = write(tmp_path / "a.zarr", older())
    chunk = path / "0/c/0/0/0"
    chunk.write_bytes(chunk.read_bytes()[:100])
    with pytest.raises(ValueError, match=r"Cannot read a\.zarr"):
        ep.segment(path)


def test_what_the_reference_library_writes(tmp_path):
    writer = pytest.importorskip("ome_zarr.writer")
    units = {"y": "micrometer", "x": "micrometer"}
    scale = {"c": 1, "y": 0.5, "x": 0.25}
    writer.write_image(PIXELS, str(tmp_path / "a.zarr"), axes="cyx", scale=scale, axes_units=units)
    image = ep.read(tmp_path / "a.zarr")
    assert (image.axes, image.spacing, image.unit) == ("CYX", (0.5, 0.25), "µm")
    assert np.array_equal(image.data, PIXELS)
