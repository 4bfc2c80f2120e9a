import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import napari_epartition as ep
from napari_epartition.formats.read import read_all
from vendor_files import COLOURS, FILES, PLANES, write_lif

both_ways = pytest.mark.parametrize("lazy_above", [0, 2**27])


@pytest.fixture
def real(request):
    data = request.config.getoption("--data")
    if data is None or not (data / "formats-2").exists():
        pytest.skip("needs --data")
    return data / "formats-2"


@both_ways
def test_a_czi_mosaic_is_placed_as_stated_and_its_scenes_stay_apart(lazy_above):
    first, second = read_all(FILES / "mosaic.czi", lazy_above).values()
    assert (first.axes, first.spacing, first.unit) == ("TCZYX", (2, 0.5, 0.5), "µm")
    assert (first.channel_names, first.origin) == (("DAPI", "GFP"), (0, 20, 50))
    assert_array_equal(np.asarray(first.data), PLANES)
    assert_array_equal(np.asarray(second.data[1, :, 1:, 3:9]), PLANES[..., ::-1, :][1, :, 1:, 3:9])


@both_ways
def test_a_colour_czi_has_red_first_and_no_made_up_pixel_size(lazy_above):
    (image,) = read_all(FILES / "colour.czi", lazy_above).values()
    assert (image.axes, image.spacing) == ("CYX", None)
    assert image.channel_names[:3] == ("c0 red", "c0 green", "c0 blue")
    assert_array_equal(np.asarray(image.data), np.moveaxis(COLOURS, 3, 1).reshape(6, 12, 16))


@both_ways
def test_the_tiles_of_a_lif_mosaic_stay_apart(tmp_path, lazy_above):
    write_lif(tmp_path / "a.lif", PLANES, "MCTYX", {"T": 30, "Y": 5e-7, "X": 5e-7})
    _, second = read_all(tmp_path / "a.lif", lazy_above).values()
    assert (second.axes, second.channel_names, second.interval) == ("CTYX", ("Green", "Red"), 30)
    assert second.spacing == pytest.approx((0.5, 0.5))
    assert_array_equal(np.asarray(second.data), PLANES[1])


def test_a_section_along_z_is_a_plane_and_says_so(tmp_path):
    write_lif(tmp_path / "a.lif", PLANES[0, :, 0].copy(), "CZX", {"Z": 2e-6, "X": 5e-7})
    image = ep.read(tmp_path / "a.lif")
    assert (image.axes, image.spacing) == ("CYX", pytest.approx((2, 0.5)))
    assert "along z" in image.notes[0]


@both_ways
def test_an_nd2_without_a_pixel_size_gets_none(real, lazy_above):
    import nd2

    (image,) = read_all(real / "uncal.nd2", lazy_above).values()
    assert (image.axes, image.spacing) == ("TZCYX", None)
    assert_array_equal(np.asarray(image.data[1:, 3]), nd2.imread(real / "uncal.nd2")[1:, 3])


def test_the_positions_of_micro_manager_are_movies(real):
    images = read_all(real / "181003_multi_pos_time_course_1_MMStack.ome.tif").values()
    assert [(image.axes, image.interval) for image in images] == [("TYX", 5)] * 2


def test_a_missing_library_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nd2", None)
    monkeypatch.delitem(sys.modules, "napari_epartition.formats.nikon", raising=False)
    (tmp_path / "a.nd2").touch()
    with pytest.raises(ImportError, match=r"\[formats\]"):
        ep.read(tmp_path / "a.nd2")
