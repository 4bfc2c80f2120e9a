"""What the version 24138cb stored opens whole, and its model is never mixed with another."""

import json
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
from napari_epartition.corrections.correction import Correction
from napari_epartition.models.model import built_in
from napari_epartition.results.editing import corrected
from scenes import agreement

STORED = Path(__file__).parent / "stored" / "24138cb"
OLD_MODEL = "built-in-24138cb"
RERUN = ["segment", "images", "--out", "results", "--settings", "settings.toml"]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def expected():
    return json.loads(Path("expected.json").read_text())


def test_old_settings_run_with_a_warning_that_names_both_models():
    assert ep.Settings.load("settings.toml").model == OLD_MODEL
    result = ep.segment("images/a.tif", settings="settings.toml")
    assert agreement(tifffile.imread("results/a_labels.tif"), result.labels) > 0.9
    (warning,) = result.warnings
    assert OLD_MODEL in warning
    assert built_in().name in warning
    assert result.settings.model == result.measure().attrs["model"] == built_in().name
    result.settings.save("new.toml")
    assert not ep.segment("images/a.tif", settings="new.toml").warnings


def test_old_corrections_hold():
    result = ep.segment("images/a.tif", settings="settings.toml", corrections="corrections.json")
    labels, at = result.labels, expected()
    assert not result.dropped
    assert labels[tuple(at["merged_p"])] == labels[tuple(at["merged_q"])] > 0
    assert labels[tuple(at["deleted"])] == 0


def test_old_labels_open():
    stored = ep.read("labels.ome.zarr")
    assert (stored.axes, stored.spacing, stored.unit) == ("YX", (0.5, 0.5), "µm")
    assert np.max(stored.data) > 40


@pytest.mark.parametrize("runs", [1, 2])
def test_running_an_old_folder_again_keeps_its_results(runs):
    for _ in range(runs):
        assert main(RERUN) == 0
    for name in ("a_labels.tif", "a_regions.csv", "regions.csv"):
        assert Path("results", name).read_bytes() == (STORED / "results" / name).read_bytes()
    assert len(pd.read_csv("results/regions.csv")) == expected()["rows"]
    assert pd.read_csv("results/images.csv")["model"].tolist() == [OLD_MODEL] * 2
    assert ep.Settings.load("results/settings.toml").model == OLD_MODEL


def test_a_new_image_is_not_mixed_into_an_old_folder_until_all_are_made_anew(capsys):
    shutil.copy("images/a.tif", "images/c.tif")
    assert main(RERUN) == 1
    assert OLD_MODEL in capsys.readouterr().err
    assert len(pd.read_csv("results/regions.csv")) == expected()["rows"]
    assert main([*RERUN, "--overwrite"]) == 0
    regions = pd.read_csv("results/regions.csv")
    assert set(regions["image"]) == {"a.tif", "b.tif", "c.tif"}
    assert set(regions["model"]) == {built_in().name}


def test_results_of_another_model_are_marked_in_the_tables(capsys):
    assert main(["segment", "images/a.tif", *RERUN[2:], "--overwrite"]) == 0
    assert "b.tif: It was made with other settings or another model" in capsys.readouterr().err
    models = pd.read_csv("results/images.csv")["model"].tolist()
    assert models == [built_in().name, OLD_MODEL]


def test_an_old_folder_is_reviewed_with_its_own_labels_and_then_holds_no_absolute_path():
    assert main(RERUN) == 0
    project = Project(Path("results"))
    first = reviewing.open_image(project, "a")
    old = tifffile.imread("results/a_labels.tif")
    assert np.array_equal(first.levels[0], old)
    deletion = Correction.at(first.image, "delete", [np.argwhere(old == 5).mean(0)])
    reviewing.write_back(project, "a", first, corrected(first, deletion))
    assert main(RERUN) == 0
    assert np.array_equal(tifffile.imread("results/a_labels.tif"), old * (old != 5))
    assert len(pd.read_csv("results/regions.csv")) == expected()["rows"] - 1
    assert not any(b"/data/plate" in path.read_bytes() for path in project.hidden.iterdir())


def test_corrections_that_only_an_old_record_holds_are_kept():
    path = Path("results/.epartition/a.image.json")
    spot = (0, *expected()["deleted"])
    text = f"[Correction(kind='delete', time=0, groups=(({spot},),))]"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"corrections": text}))
    assert main([*RERUN, "--overwrite"]) == 0
    assert tifffile.imread("results/a_labels.tif")[spot[1:]] == 0
    assert Path("results/a_corrections.json").exists()
