"""What we write keeps the image's calibration, and is valid by OME's own schemas."""

from dataclasses import replace
from importlib.metadata import files

import numpy as np
import pytest
import tifffile
import zarr
from lxml import etree
from ome_zarr_models.v04.image import Image as OmeImage
from ome_zarr_models.v04.image_label import ImageLabel

import napari_epartition as ep
from napari_epartition.formats.tiff_labels import write_labels


@pytest.fixture
def movie(tmp_path, discs):
    metadata = {"axes": "TYX", "unit": "\\u00C5", "finterval": 2, "tunit": "min"}
    metadata |= {"yorigin": -50, "xorigin": 25}
    frames = np.stack([discs, discs]).astype(np.float32)
    path = tmp_path / "movie.tif"
    tifffile.imwrite(path, frames, imagej=True, resolution=(0.5, 0.5), metadata=metadata)
    return ep.segment(path)


def calibration(image):
    return image.spacing, image.unit, image.origin, image.interval


def test_tables_have_the_time_and_the_position(movie, tmp_path):
    movie.save(tmp_path / "work.zarr")
    for table in (movie.measure(), ep.load(tmp_path / "work.zarr").measure()):
        assert np.array_equal(table["time_s"], 120 * table["frame"])
        assert np.allclose(table["position_y_Å"] - table["centroid_y_Å"], 100)
        assert np.allclose(table["position_x_Å"] - table["centroid_x_Å"], -50)


@pytest.mark.parametrize("name", ["a.tif", "a.ome.zarr"])
def test_labels_keep_unit_origin_and_interval(movie, tmp_path, name):
    movie.save_labels(tmp_path / name)
    assert calibration(ep.read(tmp_path / name)) == ((2, 2), "Å", (0, 100, -50), 120)


def test_imagej_gets_its_own_kind_of_escape(movie, tmp_path):
    movie.save_labels(tmp_path / "a.tif")
    assert b"unit=\\u00C5" in (tmp_path / "a.tif").read_bytes()


@pytest.mark.parametrize("unit", ["µm", "Å", "in", "furlong", None])
def test_an_ome_tiff_is_valid(tmp_path, unit):
    labels = np.arange(70000).reshape(2, 5, 70, 100)
    image = replace(ep.Image(labels, "TZYX", (2, 0.5, 0.5), unit), offset=(1, 2, 3), interval=0.5)
    write_labels(tmp_path / "a.tif", labels, image)
    (schema,) = (file for file in files("ome-types") if file.name == "ome-2016-06.xsd")
    written = etree.fromstring(tifffile.tiffcomment(tmp_path / "a.tif").encode())
    etree.XMLSchema(etree.parse(schema.locate())).assertValid(written)
    if unit in ("µm", "Å"):
        assert calibration(ep.read(tmp_path / "a.tif")) == calibration(image)


def test_stores_are_valid(movie, tmp_path):
    movie.save(tmp_path / "work.zarr")
    ep.segment(ep.samples.nuclei((1100, 200))[0], out=tmp_path / "out.zarr")
    for name in ("work.zarr", "out.zarr"):
        group = zarr.open_group(tmp_path / name, mode="r")
        assert OmeImage.from_zarr(group).attributes.multiscales[0].version == "0.4"
        assert ImageLabel.from_zarr(group).attributes.image_label.version == "0.4"
