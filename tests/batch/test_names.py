"""Patterns and layouts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

from napari_epartition.batch.inputs import Input, find_sources
from napari_epartition.batch.layout import read_layout
from napari_epartition.cli.main import main
from scenes import make_discs, make_walls, photograph


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, image):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, image)


def test_files_are_joined_in_natural_order():
    for t in (1, 2, 10):
        for z in (9, 10):
            for number, channel in enumerate(("405", "1040")):
                save(
                    f"in/p1/B02 t{t} z{z} {channel}.tif",
                    np.full((5, 6), 1000 * t + 10 * z + number, "u2"),
                )
    save("in/p1/overview.tif", np.zeros((5, 6), "u2"))
    (source,), (note,) = find_sources(["in"], "{plate}/{well} t{t} z{z} {channel}.tif")
    (image,) = Input(source).read().values()
    assert (image.axes, image.channel_names) == ("TCZYX", ("405", "1040"))
    assert image.data[2, 1, :, 0, 0].tolist() == [10091, 10101]
    assert source.fields == {"plate": "p1", "well": "B02"}
    assert "overview.tif" in note


@pytest.mark.parametrize(
    ("names", "pattern", "cause"),
    [
        (["A1_w1", "A1_w2", "A2_w1"], "{well}_w{channel}.tif", "partner A2_w2.tif is missing"),
        (["m_t01", "m_t02", "m_t04"], "m_t{t}.tif", "partner m_t03.tif is missing"),
        (["a_t1", "a_t2", "b_t2"], "{well}_t{t}.tif", "partner b_t1.tif is missing"),
        (["a"], "{background}.tif", "column 'background' already"),
        (["a_1_x", "a_1_y"], "a_{channel}_*.tif", "does not tell a_1_x.tif from a_1_y.tif"),
        (["a"], "{well}_w.tif", "No file matches"),
        (["a"], "{a}{b}.tif", "nothing between"),
        (["a"], "{count}.tif", "column 'count' already"),
    ],
)
def test_what_is_wrong_with_the_names_is_said(capsys, discs, names, pattern, cause):
    for name in names:
        save(f"in/{name}.tif", discs[:64, :64])
    assert main(["segment", "in", "--out", "out", "--pattern", pattern]) > 0
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "content",
    [
        b"well,condition,dose\nA01,control,0\nB12,=drug,0.5\n",
        b"\xef\xbb\xbfPlate 3, 2 May;;\r\n;;\r\nWell;condition;dose\r\n"
        b"a1;control;0\r\n b12 ;=drug;0,5\r\n;;\r\n",
        b'sep=,\nWELL,condition,dose,\nA1,control,0,\nB12,=drug,"0,5",\n',
        "well\tcondition\tdose\nA-01\tcontrol\t0\nB12\t=drug\t0,5".encode("utf-16"),
    ],
)
def test_layouts_as_spreadsheets_save_them(content):
    Path("l.csv").write_bytes(content)
    layout = read_layout(Path("l.csv"), ["well", "site"])
    assert layout.values_for({"well": "A01", "site": "2"}) == {"condition": "control", "dose": "0"}
    assert layout.values_for({"well": "b12"}) == {"condition": "=drug", "dose": "0.5"}
    assert layout.values_for({"well": "A10"}) is None


def test_a_map_of_the_plate():
    Path("l.csv").write_text(";1;2\nA;control;drug\nB;;other")
    layout = read_layout(Path("l.csv"), ["well"])
    assert layout.values_for({"well": "B02"}) == {"condition": "other"}
    Path("l.csv").write_text("drug,1,2\nA,none,taxol\n,,\ndose,1,2\nA,0,5")
    layout = read_layout(Path("l.csv"), ["well"])
    assert layout.values_for({"well": "A02"}) == {"drug": "taxol", "dose": "5"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"position,condition\nA1,a", "column named well"),
        (b"well,dose\nA1,0,5", "decimal comma"),
        (b"well,dose,\nA1,0,5", "decimal comma"),
        (b'well,cells\nA1,"5,000"\nA2,500', "decimals or thousands"),
        (b"well,condition\nA1,a\nA01,b", "two different rows"),
        (b"well,dose\nA1,5 \xb5M", "not UTF-8"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_layout_that_cannot_be_read_right_is_refused(content, cause):
    Path("l.csv").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        read_layout(Path("l.csv"), ["well"])


def test_a_plate_is_summarised_by_condition(capsys):
    for column in range(1, 8):
        for row, height in (("A", 256), ("B", 128)):
            labels = make_discs()[1][: 64 if (row, column) == ("A", 7) else height]
            save(f"in/{row}{column:02}.tif", photograph(labels > 0, column))
    listed = [
        f"{row}{column};{name}"
        for row, name in (("a", "</script>"), ("b", "=x"))
        for column in range(1, 8)
    ]
    Path("l.csv").write_text("\n".join(["well;condition", *listed[:-1]]))
    assert (
        main(["segment", "in", "--out", "out", "--pattern", "{well}.tif", "--layout", "l.csv"]) == 0
    )
    assert "The layout lacks 1 image, such as B07.tif" in capsys.readouterr().err
    for _ in range(2):  # the pattern and the layout stay with the folder
        regions = pd.read_csv("out/regions.csv")
        assert regions["condition"].value_counts().to_dict() == {"</script>": 100, "'=x": 48}
        assert main(["segment", "in", "--out", "out"]) == 0
    summary = pd.read_csv("out/summary.csv")
    assert summary.query("outlier == True")["well"].tolist() == ["A07"]
    first = summary.query("level == 'condition'").iloc[0]
    by_image = regions.query("condition == '</script>'").groupby("image")["area_pixels"].mean()
    assert first[["images", "regions"]].tolist() == [7, 100]
    assert first[["area_pixels", "area_pixels_sd"]].tolist() == pytest.approx(
        [by_image.mean(), by_image.std()]
    )
    page = Path("out/index.html").read_text("utf-8")
    assert page.count("</script>") == 2
    assert "https:" not in page
    assert "Jung and Lee" in page


def test_the_choice_depends_neither_on_order_nor_on_blanks():
    images = [make_walls(128, every)[0] for every in range(20, 32)]
    chosen = []
    for folder, order, blanks in (("a", images, 0), ("b", images[::-1], 30)):
        blank = [photograph(np.zeros((128, 128)), seed) for seed in range(blanks)]
        for number, image in enumerate([*blank[:20], *order, *blank[20:]]):
            save(f"{folder}/{number}.tif", image)
        assert main(["segment", folder, "--out", f"{folder}_out"]) == 0
        table = pd.read_csv(f"{folder}_out/images.csv").query("count > 0")
        chosen.append((set(table["size"]), sorted(table["count"])))
    assert chosen[0] == chosen[1]
    assert len(chosen[0][1]) == 12
