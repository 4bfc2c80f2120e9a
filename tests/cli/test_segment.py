import csv
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

import napari_epartition as ep
from napari_epartition.batch import one_image
from napari_epartition.cli.main import main
from napari_epartition.planning import limits
from scenes import count, make_discs, make_walls

COMMAND = [
    sys.executable,
    "-c",
    "import sys; from napari_epartition.cli.main import main; sys.exit(main())",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def save(path, image=None, pixel=None, unit="um", **metadata):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    calibration = {"resolution": (1 / pixel,) * 2} if pixel else {}
    metadata |= {"unit": unit} if pixel else {}
    tifffile.imwrite(
        path,
        make_discs()[0] if image is None else image,
        imagej=True,
        metadata=metadata,
        **calibration,
    )


def segment(*words):
    return main(["segment", "--out", "out", *words])


def table(name="images"):
    return pd.read_csv(f"out/{name}.csv")


def snapshot():
    return {path.name: path.read_bytes() for path in Path("out").iterdir() if path.is_file()}


def test_a_folder_gives_labels_tables_pictures_and_settings_that_replay(discs):
    save("in/a.tif", pixel=0.5)
    save("in/b.tif", discs[:128], pixel=0.5)
    save("in/blank.tif", discs * 0, pixel=0.5)
    assert segment("in", "--neighbours") == 0
    suffixes = ("labels.tif", "regions.csv", "neighbours.csv", "overlay.jpg")
    expected = {f"{name}_{suffix}" for name in ("a", "b", "blank") for suffix in suffixes}
    assert set(snapshot()) == expected | {
        "regions.csv",
        "images.csv",
        "summary.csv",
        "settings.toml",
        "index.html",
    }
    assert table()[["image", "count", "unit"]].to_numpy().tolist() == [
        ["a.tif", 16, "µm"],
        ["b.tif", 8, "µm"],
        ["blank.tif", 0, "µm"],
    ]
    assert table("regions")["area_um2"].tolist() == pytest.approx([np.pi * 7**2] * 24, rel=0.05)
    labels = ep.read("out/a_labels.tif")
    assert (labels.spacing, labels.unit) == ((0.5, 0.5), "µm")
    for source in (discs, "in/a.tif"):
        assert np.array_equal(ep.segment(source, settings="out/settings.toml").labels, labels.data)
    assert segment("in/a.tif", "--overwrite") == 0
    assert np.array_equal(ep.segment("in/a.tif").labels, tifffile.imread("out/a_labels.tif"))


def test_stated_axes_are_taken_and_unstated_ones_asked_for(discs, capsys):
    stack = np.stack([discs] * 3)
    save("in/volume.tif", stack, axes="ZYX")
    tifffile.imwrite("in/bare.tif", stack, photometric="minisblack", metadata=None)
    assert segment("in") == 1
    assert "give --axes" in capsys.readouterr().err
    assert ep.read("out/volume_labels.tif").data.shape == (3, 256, 256)
    assert "volume_voxels" in table("regions")
    assert segment("in", "--axes", "TYX") == 0
    assert table()["axes"].tolist() == ["TYX"] * 3 + ["ZYX"]
    assert (
        segment("in/volume.tif", "--axes", "TYX", "--overwrite", "--settings", "out/settings.toml")
        == 0
    )
    assert table()["frame"].tolist() == [0, 1, 2] * 2
    assert "not the image's ZYX" in table()["warnings"][3]


def test_spacing_and_size_flags_take_effect(discs):
    save("in/a.tif", pixel=3)
    assert (
        segment(
            "in", "--spacing", "0.5", "0.5", "--unit", "um", "--size", "15", "--granularity", "-0.2"
        )
        == 0
    )
    expected = ep.segment(discs, spacing=(0.5, 0.5), size=15, granularity=-0.2)
    assert np.array_equal(tifffile.imread("out/a_labels.tif"), expected.labels)
    assert table()[["size", "unit", "spacing"]].iloc[0].tolist() == [15, "µm", "0.5 x 0.5"]


def test_bad_files_are_named_and_never_end_the_run(capsys):
    for name in ("a", "b", "z"):
        save(f"in/{name}.tif")
    Path("in/b.tif").write_bytes(Path("in/b.tif").read_bytes()[:5000])
    for name in ("c.tif", "d.txt", "._a.tif"):
        Path("in", name).touch()
    save("in/e/inner.tif")
    assert segment("in", "missing.tif") == 1
    errors = capsys.readouterr().err
    assert all(
        name in errors
        for name in ("Cannot read b.tif", "Cannot read c.tif", "missing.tif does not exist")
    )
    assert table()["count"].fillna(-1).tolist() == [16, -1, -1, -1, 16]
    page = Path("out/index.html").read_text()
    assert page.index("c.tif") < page.index("a.tif")


def test_nothing_is_replaced_or_mixed_without_overwrite(capsys, discs):
    save("in/a.tif")
    assert segment("in") == 0
    before = snapshot()
    assert segment("in") == 0
    assert segment("in", "--grow", "2") == 2
    assert "other settings" in capsys.readouterr().err
    assert snapshot() == before
    save("in/a.tif", discs[:128])
    assert segment("in") == 1
    assert Path("out/a_labels.tif").read_bytes() == before["a_labels.tif"]
    Path("out/regions.csv").write_text("my notes")
    assert segment("in") == 2
    assert Path("out/regions.csv").read_text() == "my notes"
    assert segment("in", "--overwrite") == 0
    assert len(table("regions")) == count(tifffile.imread("out/a_labels.tif")) == 8


def test_a_run_resumes_and_keeps_its_choice_for_added_files(monkeypatch):
    save("in/a.tif")
    assert segment("in/a.tif") == 0
    save("in/b.tif", make_walls()[0])
    done, run = [], one_image.run
    monkeypatch.setattr(
        one_image,
        "run",
        lambda request, *rest: (done.append(request.image.name), run(request, *rest))[1],
    )
    assert segment("in") == 0
    assert done == ["b.tif"]
    assert table()["content"].tolist() == ["objects"] * 2
    assert "may not suit" in table()["warnings"][1]
    assert segment("in/b.tif") == 0
    assert len(table()) == 2
    assert segment("in", "--per-file", "--overwrite") == 0
    assert table()["content"].tolist() == ["objects", "tissue"]


def test_inputs_never_share_outputs_and_outputs_are_never_inputs():
    for name in ("in/p/a.tif", "in/q/a.tif", "in/q/A.tiff"):
        save(name)
    with tifffile.TiffWriter("in/b.ome.tif") as file:
        for _ in range(2):
            file.write(make_discs()[0])
    save("in/b_s0.tif")
    for _ in range(2):
        assert segment("**/*.*") == 0
        assert (
            table()["name"].str.lower().nunique()
            == len(table())
            == len(list(Path("out").glob("*_labels.tif")))
            == 6
        )


def test_units_are_never_mixed_in_a_column_and_sizes_carry_over():
    save("in/a.tif", pixel=0.5)
    save("in/b.tif", make_discs()[0][::2, ::2], pixel=1000, unit="nm")
    save("in/c.tif")
    assert segment("in") == 0
    areas = table("regions").groupby("image")[["area_um2", "area_pixels"]].count()
    assert areas.to_numpy().tolist() == [[16, 0], [16, 0], [0, 16]]
    assert table()["size"].tolist() == pytest.approx([14, 14, 28], rel=0.15)
    assert segment("in", "--overwrite", "--min-size", "12") == 2
    assert segment("in", "--overwrite", "--min-size", "12000", "--unit", "nm") == 0
    assert table("regions")["area_nm2"].count() == 32


def test_a_spacing_of_three_serves_planes_and_volumes(discs):
    save("in/a.tif")
    save("in/v.tif", np.stack([discs] * 2), axes="ZYX")
    assert segment("in", "--spacing", "2", "0.5", "0.5", "--unit", "um") == 0
    assert table()["spacing"].tolist() == ["0.5 x 0.5", "2 x 0.5 x 0.5"]


def test_an_input_is_never_overwritten():
    save("out/a.tif")
    save("out/a_labels.tif", make_discs()[1].astype("u2"))
    before = Path("out/a_labels.tif").read_bytes()
    assert segment("out", "--overwrite") == 0
    assert Path("out/a_labels.tif").read_bytes() == before


def test_renamed_moved_and_edited_files_leave_the_table_true(discs, monkeypatch):
    save("in/a.tif")
    save("in/b.tif", discs[:128])
    assert segment("in") == 0
    Path("in/b.tif").rename("in/c.tif")
    Path("in").rename("moved")
    Path("moved/a.tif").touch()
    Path("out/a_regions.csv").write_bytes(b"area;\xb5m")
    assert segment("moved") == 0
    assert table("regions")["image"].value_counts().to_dict() == {"a.tif": 16, "c.tif": 8}
    assert segment("moved", "--overwrite") == 0
    assert len(table("a_regions")) == 16
    monkeypatch.delattr(one_image, "run")
    assert segment("moved", "--overwrite") == 0


def test_an_ome_tiff_in_two_files_counts_once(discs):
    plane = '<TiffData FirstC="{0}"><UUID FileName="c{0}.ome.tif">urn:uuid:{0}</UUID></TiffData>'
    sizes = 'SizeX="256" SizeY="256" SizeC="2" SizeZ="1" SizeT="1" Type="uint16"'
    pixels = f'<Pixels DimensionOrder="XYCZT" {sizes}>{plane.format(0)}{plane.format(1)}</Pixels>'
    for c in (0, 1):
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}"><Image>{pixels}</Image></OME>'
        tifffile.imwrite(f"in/c{c}.ome.tif", discs // (1 + c), description=xml, metadata=None)
    assert segment("in") == 0
    assert table()[["count", "axes"]].to_numpy().tolist() == [[16, "CYX"]]


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names")
def test_names_stay_text():
    save("in/=1+1 <b>#.tif")
    assert segment("in") == 0
    for name in ("images", "regions"):
        assert table(name)["image"][0] == "'=1+1 <b>#.tif"
    page = Path("out/index.html").read_text()
    assert "<b>" not in page
    assert 'href="%3D1%2B1%20%3Cb%3E%23_overlay.jpg"' in page


def test_corrections_replay_on_their_own_image(discs):
    save("in/a.tif")
    save("in/b.tif", discs.T)
    ep.segment(discs).delete((32, 32)).save_corrections("fixes.json")
    assert segment("in", "--corrections", "fixes.json") == 0
    assert table()["count"].tolist() == [15, 16]
    assert segment("in/b.tif", "--corrections", "fixes.json") == 1


def test_a_large_image_gives_a_store(monkeypatch):
    monkeypatch.setattr(limits, "LARGE", 50_000)
    monkeypatch.setitem(limits.BLOCK, 2, 100)
    save("in/a.tif", pixel=0.5)
    assert segment("in") == 0
    assert count(ep.read("out/a_labels.ome.zarr").data[:]) == len(table("regions")) == 16


def test_names_that_are_not_ascii_in_an_ascii_terminal():
    save("prøve 細胞/größe 5µm.tif")
    Path("prøve 細胞/død.tif").touch()
    words = [*COMMAND, "segment", "prøve 細胞", "--out", "ud 細胞"]
    run = subprocess.run(
        words, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, text=True
    )
    assert (run.returncode, "Traceback" in run.stderr) == (1, False)
    with Path("ud 細胞/regions.csv").open(encoding="utf-8-sig") as file:
        assert {row["image"] for row in csv.DictReader(file)} == {"größe 5µm.tif"}


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_ctrl_c_leaves_only_whole_files_and_the_next_run_finishes():
    for k in range(30):
        save(f"in/{k}.tif", make_walls(512)[0])
    with subprocess.Popen(
        [*COMMAND, "segment", "in", "--out", "out"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(Path("out").glob("*_labels.tif")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not list(Path("out").glob("*.part*"))
    assert 0 < len(list(Path("out").glob("*_labels.tif"))) < 30
    assert segment("in") == 0
    assert table()["count"].tolist() == [256] * 30


def test_it_works_where_no_cache_folder_can_be_written(tmp_path):
    """A file in the way of each cache folder stops even root."""
    shutil.copytree(
        Path(ep.__file__).parent,
        "site/napari_epartition",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for folder in [path.parent for path in Path("site").rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    Path("home").touch()
    save("in/a.tif")
    blocked = {name: str(tmp_path / "home") for name in ("HOME", "XDG_CACHE_HOME")} | {
        "PYTHONPATH": str(tmp_path / "site")
    }
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | blocked
    code = "import napari_epartition as ep; print(ep.__file__, ep.segment('in/a.tif').labels.max())"
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.split() == [str(tmp_path / "site/napari_epartition/__init__.py"), "16"]


def test_the_api_and_the_command_line_load_neither_napari_nor_qt():
    save("in/a.tif")
    code = COMMAND[2].replace("sys.exit(main())", "main(); print(*sys.modules)")
    modules = subprocess.check_output(
        [sys.executable, "-c", code, "segment", "in", "--out", "out"], text=True
    ).split()
    assert "onnxruntime" in modules
    assert not {"napari", "qtpy", "torch"} & set(modules)


def test_the_demo_without_a_display(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert main(["demo", "--out", "out"]) == main(["demo", "--out", "out"]) == 0
    assert table()["count"][0] > 100
    assert Path("out/nuclei_overlay.jpg").exists()
