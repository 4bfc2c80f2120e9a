"""What the user did to an image follows its content, through any renaming or mistake."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

import napari_epartition as ep
from napari_epartition.batch import reviewing
from napari_epartition.batch.project import Project
from napari_epartition.cli.main import main

PROJECT = Project(Path("out"))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def run(*flags, folder="in"):
    return main(["segment", folder, "--out", "out", "--size", "28", *flags])


def counts():
    table = pd.read_csv("out/images.csv")
    return table[table["excluded"].isna()].groupby("image")["count"].sum().to_dict()


def erase_one(name):
    labels = tifffile.imread(f"out/{name}_labels.tif")
    tifffile.imwrite(f"out/{name}_labels.tif", labels * (labels != 1))


def swap(first, second):
    Path(first).rename("spare")
    Path(second).rename(first)
    Path("spare").rename(second)


@pytest.fixture
def pair(discs):
    tifffile.imwrite("in/a.tif", discs[:128])
    tifffile.imwrite("in/b.tif", discs[:64])
    assert run() == 0
    assert counts() == {"a.tif": 8, "b.tif": 4}


def test_swapped_names_keep_corrections_and_exclusions(pair):
    erase_one("a")
    assert run() == 0
    reviewing.exclude(PROJECT, "b", "blurred")
    swap("in/a.tif", "in/b.tif")
    assert run("--overwrite") == 0
    assert counts() == {"b.tif": 7}
    assert not list(Path("out/removed").glob("*_corrections.json"))


def test_painting_follows_a_renamed_or_recalibrated_image(pair, discs):
    erase_one("a")
    erase_one("b")
    Path("in/a.tif").rename("in/c.tif")
    tifffile.imwrite("in/b.tif", discs[:64], description="saved again")
    assert run("--overwrite") == 0
    assert counts() == {"c.tif": 7, "b.tif": 3}


def test_a_mistyped_pattern_loses_nothing(discs):
    for name in ("A1_t1", "A1_t2"):
        tifffile.imwrite(f"in/{name}.tif", discs[:64])
    assert run("--pattern", "{well}_t{t}.tif") == 0
    ep.segment(np.stack([discs[:64]] * 2), axes="TYX").delete((0, 32, 32)).save_corrections(
        "c.json"
    )
    assert run("--corrections", "c.json") == 0
    assert run("--pattern", "{well}_t{time}.tif") == 0
    assert run("--pattern", "{well}_t{t}.tif") == 0
    assert counts() == {"A1": 7}
    assert run("--pattern", "{well}_t{channel}.tif", "--overwrite") == 0
    assert counts() == {"A1": 4}


def test_discarded_corrections_never_come_back_and_damaged_ones_can_go(pair):
    erase_one("a")
    erase_one("b")
    assert run() == 0
    Path("out/b_corrections.json").write_text("")
    Path("out/.epartition/a.image.csv").unlink()
    assert run() == 1
    assert run("--discard-corrections") == 0
    Path("in/a.tif").rename("in/c.tif")
    assert run() == 0
    assert counts() == {"c.tif": 8, "b.tif": 4}


def test_series_that_a_file_no_longer_has_leave_the_tables(discs):
    for total in (3, 2, 1):
        with tifffile.TiffWriter("in/m.ome.tif") as file:
            for _ in range(total):
                file.write(discs[:64])
        assert run("--overwrite") == 0
        assert list(counts().values()) == [4] * total


def test_an_image_that_was_deleted_from_a_moved_folder_leaves_the_tables(pair):
    shutil.move("in", "moved")
    Path("moved/a.tif").unlink()
    ep.segment("moved/b.tif").save("moved/b.zarr")  # saved work is no image
    assert run(folder="moved") == 0
    assert counts() == {"b.tif": 4}
