"""A file that was cut short gives the same image as the whole one, or is refused."""

import shutil
from functools import partial

import numpy as np
import pytest
import tifffile
from PIL import Image as Pillow

from napari_epartition.formats.read import is_image, read_all
from vendor_files import FILES, PLANES, write_lif

NOISE = np.random.default_rng(0).integers(0, 255, (5, 96, 128)).astype(np.uint8)
SHARES = (0, 0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.995)


def tiff(pixels, **options):
    return partial(tifffile.imwrite, data=pixels, **options)


WRITERS = {
    "plain.tif": tiff(NOISE[0]),
    "one strip.tif": tiff(NOISE[0], compression="jpeg", rowsperstrip=96),
    "tiles.tif": tiff(NOISE[0], compression="jpeg", tile=(32, 32)),
    "plain tiles.tif": tiff(NOISE[0], tile=(32, 32)),
    "stack.tif": tiff(NOISE, compression="zlib", metadata=None),
    "shaped.tif": tiff(NOISE),
    "imagej.tif": tiff(NOISE, imagej=True),
    "packed imagej.tif": tiff(NOISE, imagej=True, compression="lzw"),
    "a.ome.tif": tiff(NOISE, metadata={"axes": "TYX"}, bigtiff=True),
    "directory last.tif": lambda path: Pillow.fromarray(NOISE[0]).save(
        path, compression="tiff_lzw"
    ),
    "grey.png": Pillow.fromarray(NOISE[0]).save,
    "colour.png": Pillow.fromarray(np.dstack(NOISE[:3])).save,
    "a.jpg": Pillow.fromarray(NOISE[0]).save,
    "a.czi": partial(shutil.copy, FILES / "mosaic.czi"),
    "a.lif": partial(write_lif, pixels=PLANES, axes="TCZYX", steps={}),
}


def contents(path, lazy_above):
    images = read_all(path, lazy_above).values()
    return [(one.axes, one.spacing, np.asarray(one.data[...]).tobytes()) for one in images]


def check_cuts(path):
    whole = contents(path, 0)
    content = path.read_bytes()
    refused = 0
    for share in SHARES:
        path.write_bytes(content[: int(share * len(content))])
        for lazy_above in (0, 2**27):
            try:
                is_the_same = contents(path, lazy_above) == whole
            except ValueError as error:
                assert f"Cannot read {path.name}" in str(error)
                refused += 1
            else:
                assert is_the_same, f"{path.name} at {share}"
    assert refused >= 4


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # Pillow's and nd2's, as they fail
def test_generated_files(tmp_path, name):
    WRITERS[name](tmp_path / name)
    check_cuts(tmp_path / name)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_real_files(tmp_path, request):
    data = request.config.getoption("--data")
    paths = [path for path in data.glob("formats*/*") if path.is_file()] if data else []
    if not paths:
        pytest.skip("needs --data")
    for path in filter(is_image, paths):
        check_cuts(shutil.copyfile(path, tmp_path / path.name))


def test_a_cut_within_a_later_directory(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, NOISE[:, :8, :8], compression="zlib", metadata=None)
    content = path.read_bytes()
    with tifffile.TiffFile(path) as file:
        second, third = (page.offset for page in file.pages[1:3])
    for length in range(second, third):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="Cannot read"):
            read_all(path)
