import imagecodecs
import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image as Pillow

import napari_epartition as ep
from napari_epartition.formats import tiff, tiff_labels

STACK = np.random.default_rng(0).integers(0, 60000, (5, 2, 24, 32)).astype(np.uint16)
OME = {
    "axes": "ZCYX",
    "PhysicalSizeX": 0.25,
    "PhysicalSizeY": 0.5,
    "PhysicalSizeZ": 2000,
    "PhysicalSizeZUnit": "nm",
}


def imagej(path, unit="micron", **options):
    metadata = {"axes": "ZCYX", "unit": unit, "spacing": 2}
    tifffile.imwrite(path, STACK, imagej=True, resolution=(4, 2), metadata=metadata, **options)


def ome_zarr(path, version):
    group = zarr.open_group(path, mode="w", zarr_format=version)
    group.create_array("s0", data=STACK)
    axes = [
        {"name": a, "type": "channel"}
        if a == "c"
        else {"name": a, "type": "space", "unit": "micrometer"}
        for a in "zcyx"
    ]
    level = {
        "path": "s0",
        "coordinateTransformations": [{"type": "scale", "scale": [2, 1, 0.5, 0.25]}],
    }
    about = {"multiscales": [{"axes": axes, "datasets": [level]}]}
    group.attrs.update(about if version == 2 else {"ome": about})


WRITERS = {
    "imagej.tif": imagej,
    "big-endian.TIF": lambda path: imagej(path, "\\u00B5m", byteorder=">"),
    "lzw.tiff": lambda path: imagej(path, "um", compression="lzw"),
    "big.ome.tif": lambda path: tifffile.imwrite(
        path, STACK, bigtiff=True, tile=(16, 16), metadata=OME
    ),
    "v2.ome.zarr": lambda path: ome_zarr(path, 2),
    "v3.zarr": lambda path: ome_zarr(path, 3),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_container_gives_the_same_image(tmp_path, name):
    WRITERS[name](tmp_path / name)
    lazily = [] if name.endswith("zarr") else tiff.read_series(tmp_path / name, 0).values()
    for image in (ep.read(tmp_path / name), *lazily):
        assert (image.axes, image.spacing, image.unit) == ("ZCYX", (2, 0.5, 0.25), "µm")
        assert np.array_equal(image.data[1:4, :, 3:20], STACK[1:4, :, 3:20])


@pytest.mark.parametrize(
    ("options", "spacing"),
    [
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None),
        ({"resolution": (600, 600), "resolutionunit": "inch"}, None),
        ({"resolution": (20000, 20000), "resolutionunit": "centimeter"}, (0.5, 0.5)),
        ({}, None),
    ],
)
def test_a_printers_resolution_is_no_calibration(tmp_path, options, spacing):
    tifffile.imwrite(tmp_path / "a.tif", STACK[0, 0], **options)
    assert ep.read(tmp_path / "a.tif").spacing == spacing


def test_a_png_keeps_sixteen_bits_and_loses_its_alpha(tmp_path):
    colour = np.moveaxis(STACK[:4, 0], 0, -1).copy()
    for channels in (3, 4):
        (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(colour[..., :channels].copy()))
        assert np.array_equal(ep.read(tmp_path / "a.png").data, colour[..., :3])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_palette_made_to_save_space_is_what_it_shows(tmp_path, name):
    grey = (STACK[0, 0] >> 8).astype(np.uint8)
    indexed = Pillow.fromarray(grey).convert("RGB").quantize(256)
    indexed.save(tmp_path / name)
    assert np.array_equal(ep.read(tmp_path / name).data, indexed.convert("L"))
    colour = Pillow.fromarray(np.dstack([grey, grey[::-1], grey // 2])).quantize(64)
    colour.save(tmp_path / name)
    assert np.array_equal(ep.read(tmp_path / name).data, colour.convert("RGB"))


def test_imagejs_inches_and_its_missing_z_step(tmp_path):
    for unit in ("inch", "nm"):
        tifffile.imwrite(
            tmp_path / f"{unit}.tif",
            STACK,
            imagej=True,
            resolution=(72, 72),
            metadata={"axes": "ZCYX", "unit": unit},
        )
    assert ep.read(tmp_path / "inch.tif").spacing is None
    assert "no z step" in ep.segment(tmp_path / "nm.tif").warnings[0]


def test_a_stores_z_step_of_one_in_no_unit_is_not_stated(tmp_path):
    ome_zarr(tmp_path / "a.zarr", 2)
    group = zarr.open_group(tmp_path / "a.zarr")
    (scales,) = group.attrs["multiscales"]
    del scales["axes"][0]["unit"]
    scales["datasets"][0]["coordinateTransformations"][0]["scale"][0] = 1
    group.attrs["multiscales"] = [scales]
    image = ep.read(tmp_path / "a.zarr")
    assert image.spacing == (0.5, 0.25)


def test_several_series_are_never_cut_down_in_silence(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for plane in STACK[0]:
            file.write(plane)
    with pytest.raises(ValueError, match="2 series"):
        ep.read(tmp_path / "a.ome.tif")
    assert np.array_equal(ep.read(tmp_path / "a.ome.tif", series=1).data, STACK[0, 1])


@pytest.mark.parametrize("most", [60000, 70000])
def test_written_labels_keep_their_ids_axes_and_spacing(tmp_path, most):
    labels = np.minimum(np.arange(1, 70001), most).reshape(25, 10, 280)
    tiff_labels.write_labels(
        tmp_path / "a.tif", labels, ep.Image(labels, "YZX", (2, 0.5, 0.25), "µm")
    )
    image = ep.read(tmp_path / "a.tif")
    assert (image.axes, image.spacing, image.unit) == ("ZYX", (2, 0.5, 0.25), "µm")
    assert np.array_equal(image.data, labels.swapaxes(0, 1))
