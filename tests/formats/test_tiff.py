import math
import shutil
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

import napari_epartition as ep
from napari_epartition.cli.main import main
from napari_epartition.formats.read import read_all
from scenes import agreement

GREY = np.random.default_rng(0).integers(0, 255, (3, 96, 128)).astype(np.uint8)
COLOUR = np.moveaxis(GREY, 0, -1).copy()
OME = 'xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"'


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "lzw"}, {"tile": (32, 32)}, {"compression": "zlib", "rowsperstrip": 8}],
)
@pytest.mark.parametrize("lazy_above", [0, 2**27])
def test_colour_whole_and_lazy(options, lazy_above):
    tifffile.imwrite("a.tif", COLOUR, photometric="rgb", **options)
    (image,) = read_all(Path("a.tif"), lazy_above).values()
    assert (image.axes, image.channel_names) == ("YXC", ("red", "green", "blue"))
    for index in (np.s_[...], np.s_[5:70:3, -1], np.s_[..., 1], np.s_[::-2, 9:9]):
        assert np.array_equal(image.data[index], COLOUR[index])


def test_coloured_channels_are_all_kept():
    both = np.stack([COLOUR, COLOUR[::-1]])
    metadata = {"axes": "CYXS", "Channel": {"Name": ["a", "b"]}}
    tifffile.imwrite("a.ome.tif", both, photometric="rgb", metadata=metadata)
    image = ep.read("a.ome.tif")
    assert (image.axes, image.channel_names[3]) == ("CYX", "b red")
    assert np.array_equal(image.data[4], both[1, ..., 1])


def aperio(path, pixels=COLOUR, **options):
    about = "Aperio Image Library v12\n128x96 JPEG/RGB|AppMag = 20|MPP = 0.4990"
    options = {"photometric": "rgb", "metadata": None, "description": about} | options
    with tifffile.TiffWriter(path) as file:
        file.write(pixels, tile=(32, 32), **options)
        file.write(pixels[::8, ::8], **options)
        file.write(pixels[::2, ::2], tile=(32, 32), **options)
        for name, kind in (("label", 1), ("macro", 9)):
            text = f"Aperio Image Library v12\n{name} 16x16"
            file.write(pixels[:16, :16], subfiletype=kind, **options | {"description": text})


def akoya(path):
    def write(plane, kind, name="", **options):
        text = f"<PerkinElmer-QPI-ImageDescription><ImageType>{kind}</ImageType><Name>{name}</Name>"
        text += "</PerkinElmer-QPI-ImageDescription>"
        options |= {"resolution": (1e4 / 0.499,) * 2, "resolutionunit": 3, "metadata": None}
        file.write(plane, description=text, software="PerkinElmer-QPI", **options)

    with tifffile.TiffWriter(path) as file:
        for plane, name in zip(GREY, ("DAPI", "FITC", "Cy3"), strict=True):
            write(plane, "FullResolution", name, tile=(32, 32))
        write(COLOUR[::8, ::8], "Thumbnail")
        for plane in GREY:
            write(plane[::2, ::2], "ReducedResolution", tile=(32, 32), subfiletype=1)
        write(COLOUR[:20, :20], "Overview")
        write(COLOUR[:16, :16], "Label")


def hamamatsu(path):
    with tifffile.TiffWriter(path) as file:
        for pixels, lens in ((COLOUR, 20), (COLOUR[::2, ::2], 10), (COLOUR[:16, :40], -1)):
            tags = [(271, "s", 0, "Hamamatsu"), (65420, "I", 1, 1), (65421, "f", 1, lens)]
            file.write(
                pixels,
                extratags=tags,
                resolution=(1e4 / 0.499,) * 2,
                resolutionunit=3,
                metadata=None,
            )


def pyramid(path):
    size = {"PhysicalSizeX": 0.499, "PhysicalSizeY": 0.499}
    with tifffile.TiffWriter(path, ome=True) as file:
        file.write(COLOUR, subifds=1, tile=(32, 32), metadata=size)
        file.write(COLOUR[::2, ::2], subfiletype=1, tile=(32, 32))
        file.write(COLOUR[:16, :16], metadata={"Name": "macro image"})


SLIDES = {"a.svs": aperio, "a.qptiff": akoya, "ndpi.tif": hamamatsu, "a.ome.tif": pyramid}


@pytest.mark.parametrize("name", SLIDES)
def test_a_slide_is_one_image_with_its_levels_and_pixel_size(name):
    SLIDES[name](name)
    (image,) = read_all(Path(name), 0).values()
    assert (image.spacing, image.unit) == (pytest.approx((0.499, 0.499)), "µm")
    assert not isinstance(image.data, np.ndarray)
    (half,) = image.levels
    if name == "a.qptiff":
        assert image.channel_names == ("DAPI", "FITC", "Cy3")
        assert np.array_equal(half[...], GREY[:, ::2, ::2])
    else:
        assert np.array_equal(half[...], COLOUR[::2, ::2])


def test_imagejs_signed_values_and_its_escapes():
    signed = np.arange(-32, 32, dtype=np.int16).reshape(8, 8)
    metadata = {"cf": 0, "c0": -32768.0, "c1": 1.0, "unit": "\\u00C5"}
    stored = (signed.astype(int) + 32768).astype(np.uint16)
    tifffile.imwrite("a.tif", stored, imagej=True, resolution=(0.5, 0.5), metadata=metadata)
    image = ep.read("a.tif")
    assert np.array_equal(image.data, signed)
    assert (image.data.dtype, image.spacing, image.unit) == (np.int16, (2, 2), "Å")


def write_set(holder):
    """Three planes in three files, of which at most one has the metadata."""
    planes = "".join(
        f'<TiffData FirstZ="{z}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="z{z}.ome.tif">urn:uuid:{z}</UUID></TiffData>'
        for z in range(3)
    )
    described = (
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="uint8" SizeX="128" '
        f'SizeY="96" SizeZ="3" SizeC="1" SizeT="1"><Channel ID="Channel:0:0"/>{planes}</Pixels>'
        "</Image>"
    )
    pointer = f'<BinaryOnly MetadataFile="{holder}" UUID="urn:uuid:0"/>'
    Path("set").mkdir()
    for z, plane in enumerate(GREY):
        name = f"z{z}.ome.tif"
        body = described if holder in (name, None) else pointer
        text = f'<?xml version="1.0"?><OME {OME} UUID="urn:uuid:{z}">{body}</OME>'
        tifffile.imwrite(f"set/{name}", plane, description=text, metadata=None)
    if holder == "all.companion.ome":
        Path("set", holder).write_text(f'<OME {OME} UUID="urn:uuid:9">{described}</OME>')


@pytest.mark.parametrize("holder", [None, "z0.ome.tif", "all.companion.ome"])
def test_a_set_of_files_is_one_image_and_a_missing_member_is_refused(holder):
    write_set(holder)
    for name in ("z0.ome.tif", "z2.ome.tif"):
        for lazy_above in (0, 2**27):
            (image,) = read_all(Path("set", name), lazy_above).values()
            assert image.axes == "ZYX"
            assert np.array_equal(image.data[...], GREY)
    assert main(["segment", "set", "--out", "out"]) == 0
    assert len(list(Path("out").glob("*_labels.tif"))) == 1
    shutil.move("set/z1.ome.tif", ".")
    with pytest.raises(ValueError, match="companion files"):
        ep.read("set/z0.ome.tif")


def test_each_step_along_a_foreign_axis_is_an_image():
    tifffile.imwrite("a.tif", GREY[:2], metadata={"axes": "RYX"})
    assert np.array_equal(ep.read("a.tif", series=1).data, GREY[1])


@pytest.mark.parametrize("side", [4_000_000_000, 500_000])
@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"tile": (32, 32)}])
def test_a_header_that_claims_too_much_is_refused_without_reading(side, options, capsys):
    tifffile.imwrite("a.tif", GREY[0], metadata=None, **options)
    content = bytearray(Path("a.tif").read_bytes())
    with tifffile.TiffFile("a.tif") as file:
        for tag in file.pages.first.tags:
            if tag.name in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                struct.pack_into("<HII", content, tag.offset + 2, 4, 1, side)
    Path("a.tif").write_bytes(content)
    assert main(["segment", "a.tif", "--out", "out"]) == 1
    assert "Cannot read a.tif" in capsys.readouterr().err


def test_a_slide_is_judged_by_its_tissue_and_its_glass_is_not_read(monkeypatch):
    nuclei, truth = ep.samples.nuclei((256, 256))
    glass = np.random.default_rng(0).normal(240, 1.5, (2048, 3072))
    glass[300:556, 2400:2656] -= 150 * (nuclei / nuclei.max())
    pixels = glass.clip(0, 255).astype(np.uint8)
    coarse = pixels.reshape(512, 4, 768, 4).mean((1, 3)).astype(np.uint8)
    with tifffile.TiffWriter("a.ome.tif") as file:
        file.write(pixels, subifds=1, tile=(256, 256), compression="jpeg")
        file.write(coarse, subfiletype=1, tile=(256, 256), compression="jpeg")
    (image,) = read_all(Path("a.ome.tif"), 0).values()
    parts = []

    def read(box):
        parts.append(math.prod(part.stop - part.start for part in box))
        return image.data.read(box)

    monkeypatch.setattr("napari_epartition.contours.sample.WINDOW", 256)
    monkeypatch.setattr("napari_epartition.planning.limits.LARGE", 2**20)
    watched = replace(image, data=replace(image.data, read=read))
    labels = np.asarray(ep.segment(watched, tile=256, out="a.zarr").labels)
    assert agreement(truth, labels[300:556, 2400:2656]) > 0.8
    assert not labels[:, :2380].any()
    assert sum(count > 256**2 for count in parts) < 20  # of 96 tiles
