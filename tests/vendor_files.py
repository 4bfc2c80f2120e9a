"""Files in the formats of microscope makers. Run this with pylibCZIrw to write them anew."""

import struct
from pathlib import Path

import numpy as np

FILES = Path(__file__).parent / "formats" / "files"
PLANES = np.random.default_rng(0).integers(1, 4000, (2, 2, 3, 12, 16)).astype(np.uint16)  # TCZYX
COLOURS = np.random.default_rng(1).integers(1, 255, (2, 12, 16, 3)).astype(np.uint8)  # CYXS


def write_czi(folder):
    from pylibCZIrw import czi

    with czi.create_czi(str(folder / "mosaic.czi"), exist_ok=True) as file:
        for t, c, z in np.ndindex(PLANES.shape[:3]):
            plane = PLANES[t, c, z]
            where = {"T": t, "C": c, "Z": z}
            file.write(plane[:, :10].copy(), (100, 40), where, scene=0)  # they overlap by 4
            file.write(plane[:, 6:].copy(), (106, 40), where, scene=0)
            file.write(plane[::-1].copy(), (300, 40), where, scene=1)
        names = {0: "DAPI", 1: "GFP"}
        file.write_metadata(channel_names=names, scale_x=5e-7, scale_y=5e-7, scale_z=2e-6)
    with czi.create_czi(str(folder / "colour.czi"), exist_ok=True) as file:
        for c, plane in enumerate(COLOURS):
            file.write(plane[..., ::-1].copy(), plane={"C": c})


def write_lif(path, pixels, axes, steps):
    """``steps`` are in metres or seconds."""
    strides = dict(zip(axes, pixels.strides, strict=True))
    lengths = dict(zip(axes, pixels.shape, strict=True))
    dimensions = "".join(
        f'<DimensionDescription DimID="{ {"X": 1, "Y": 2, "Z": 3, "T": 4, "M": 10}[axis] }" '
        f'NumberOfElements="{length}" Origin="0" Length="{steps.get(axis, 1) * (length - 1)}" '
        f'Unit="m" BitInc="0" BytesInc="{strides[axis]}"/>'
        for axis, length in lengths.items()
        if axis != "C"
    )
    channels = "".join(
        '<ChannelDescription DataType="0" ChannelTag="0" Resolution="16" Min="0" Max="1" Unit="" '
        f'NameOfMeasuredQuantity="" LUTName="{name}" IsLUTInverted="0" BitInc="0" '
        f'BytesInc="{number * strides["C"]}"/>'
        for number, name in enumerate(("Green", "Red"))
    )
    text = (
        '<LMSDataContainerHeader Version="2"><Element Name="all"><Data><Experiment/></Data>'
        '<Children><Element Name="one"><Data><Image><ImageDescription>'
        f"<Channels>{channels}</Channels><Dimensions>{dimensions}</Dimensions></ImageDescription>"
        f'</Image></Data><Memory Size="{pixels.nbytes}" MemoryBlockID="MemBlock_1"/></Element>'
        "</Children></Element></LMSDataContainerHeader>"
    )
    head = struct.pack("<IIBI", 0x70, 2 * len(text) + 5, 0x2A, len(text)) + text.encode("utf-16le")
    block = struct.pack("<IIBQBI", 0x70, 34, 0x2A, pixels.nbytes, 0x2A, 10)
    path.write_bytes(head + block + "MemBlock_1".encode("utf-16le") + pixels.tobytes())


if __name__ == "__main__":
    write_czi(FILES)
