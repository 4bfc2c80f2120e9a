import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

import napari_epartition as ep
from napari_epartition.cli.main import main
from napari_epartition.learning import training
from napari_epartition.models.model import built_in
from scenes import agreement, bright_among_dim, count, make_walls


@pytest.fixture
def briefly(monkeypatch):
    monkeypatch.setattr(training, "STEPS", 40)


@pytest.fixture(scope="module")
def model():
    """From the left part of one image. The labels elsewhere are wrong."""
    image, truth = bright_among_dim(0)
    checked = np.zeros(truth.shape, bool)
    checked[:, :220] = True
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "STEPS", 80)
        return ep.learn(
            [ep.Image(image, "YX", (0.5, 0.5), "µm")], [truth * checked], checked=[checked]
        )


@pytest.fixture
def saved(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("mine.epmodel")
    return Path("mine.epmodel")


def test_what_was_learnt_holds_on_another_image(model):
    image, truth = bright_among_dim(1)
    assert agreement(truth, ep.segment(image).labels) < 0.6
    result = ep.segment(image, model=model)
    assert agreement(truth, result.labels) > 0.9
    assert (result.settings.content, result.settings.size) == (
        "objects",
        pytest.approx(20, rel=0.1),
    )
    assert result.measure().attrs["model"] == model.name != built_in().name
    assert not result.warnings
    assert "that it was not shown" in model.summary()
    assert np.array_equal(ep.segment(image, settings=result.settings).labels, result.labels)


def test_its_size_follows_the_pixel_size(model):
    image, truth = (one.repeat(2, 0).repeat(2, 1) for one in bright_among_dim(1))
    result = ep.segment(image, spacing=(250, 250), unit="nm", model=model)
    assert result.settings.size == pytest.approx(10_000, rel=0.1)
    assert agreement(truth, result.labels) > 0.8


def test_where_nothing_is_gained_the_results_stay_as_they_were(briefly, discs, disc_labels):
    model = ep.learn(discs, disc_labels)
    assert "built-in weights are kept" in model.summary()
    for image in (discs, discs[::2, ::2], make_walls()[0]):
        assert np.array_equal(ep.segment(image, model=model).labels, ep.segment(image).labels)


def test_tissue_with_drawn_borders_is_tissue(briefly):
    image, truth = make_walls()
    model = ep.learn(image, np.where(image > 500, 0, truth))
    assert (model.content, model.size) == ("tissue", pytest.approx(36, rel=0.1))


def test_the_same_input_gives_the_same_file_without_a_trace_of_it(briefly, tmp_path):
    image, truth = bright_among_dim(0)
    tifffile.imwrite(tmp_path / "secret.tif", image)
    for name in "ab":
        ep.learn(tmp_path / "secret.tif", truth).save(tmp_path / name)
    content = (tmp_path / "a").read_bytes()
    assert content == (tmp_path / "b").read_bytes()
    assert b"secret" not in content
    assert ep.Model.load(tmp_path / "a").detector.is_retrained
    with pytest.raises(FileExistsError):
        ep.Model.load(tmp_path / "a").save(tmp_path / "b")


@pytest.mark.parametrize("axes", ["TYX", "ZYX"])
def test_frames_and_sections_teach(briefly, axes):
    images, labels = map(np.array, zip(*map(bright_among_dim, range(3)), strict=True))
    checked = np.zeros(labels.shape, bool)
    checked[1:] = True
    labels[0] = 0
    model = ep.learn(images, labels, checked=checked, axes=axes)
    image, truth = bright_among_dim(5)
    assert agreement(truth, ep.segment(image, model=model).labels) > 0.8


def test_corrections_alone_teach(briefly):
    image, truth = bright_among_dim(0)
    result = ep.segment(image)
    for y, x in result.measure()[["centroid_y_pixels", "centroid_x_pixels"]].to_numpy():
        if not truth[round(y), round(x)]:
            result = result.delete((y, x))
    image, truth = bright_among_dim(1)
    model = ep.learn(bright_among_dim(0)[0], result)
    assert agreement(truth, ep.segment(image, model=model).labels) > 0.8


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (np.zeros((256, 256), int), {}, "at least 5 cells"),
        (np.ones((9, 9), int), {}, "shape"),
        (np.full((256, 256), 0.5), {}, "whole numbers"),
        (np.ones((256, 256), int), {"checked": np.zeros((256, 256))}, "there are 0"),
    ],
)
def test_bad_input_is_refused(discs, labels, options, cause):
    with pytest.raises(ValueError, match=cause):
        ep.learn(discs, labels, **options)


def test_learning_shows_progress_and_can_be_stopped(discs, disc_labels):
    def stop(event):
        if event.stage == "Learning" and 3 < event.done < event.total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ep.learn(discs, disc_labels, progress=stop)


def rewritten(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {one: archive.read(one) for one in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for one, data in (members | {name: content}).items():
            archive.writestr(one, data)


def as_bytes(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:2_000_000]), "cut short"),
        (
            lambda path: path.write_bytes(
                path.read_bytes().replace(b"\x01\x02\x03", b"\x03\x02\x01", 9)
            ),
            "CRC",
        ),
        (lambda path: zipfile.ZipFile(path, "w").close(), "no model"),
        (lambda path: rewritten(path, "about.json", json.dumps({"format": 2})), "format 2"),
        (lambda path: rewritten(path, "about.json", '{"format": 1, "taught": {}}'), "damaged"),
        (lambda path: rewritten(path, "extra.npy", as_bytes(np.zeros(3))), "not those of our"),
        (lambda path: rewritten(path, "extra.npy", as_bytes(np.array([{}]))), "pickle"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(saved, discs, damage, cause):
    damage(saved)
    with pytest.raises(ValueError, match=f"mine.epmodel.*{cause}"):
        ep.segment(discs, model=saved)


def test_settings_refer_to_the_model_and_notice_when_it_changes(model, saved, discs):
    Path("project").mkdir()
    saved = saved.rename("project/mine.epmodel")
    ep.segment(discs, model=saved).settings.save("project/s.toml")
    Path("project").rename("moved")
    assert ep.Settings.load("moved/s.toml").model.name == model.name
    built_in().save("moved/mine.epmodel", overwrite=True)
    with pytest.raises(ValueError, match="has changed"):
        ep.Settings.load("moved/s.toml")
    Path("moved/mine.epmodel").unlink()
    with pytest.raises(ValueError, match="is missing"):
        ep.Settings.load("moved/s.toml")


def test_settings_save_a_model_that_has_no_file(model, tmp_path):
    ep.Settings(model=model).save(tmp_path / "s.toml")
    assert ep.Settings.load(tmp_path / "s.toml").model.name == model.name


def test_the_command_line_learns_and_a_folder_keeps_its_model(briefly, saved, capsys):
    Path("in").mkdir()
    for seed in range(2):
        image, truth = bright_among_dim(seed)
        tifffile.imwrite(f"in/{seed}.tif", image)
    tifffile.imwrite("labels.tif", truth)
    learn = ["learn", "in/1.tif", "--labels", "labels.tif", "--out"]
    assert main([*learn, str(saved)]) == 2
    assert main([*learn, "new.epmodel"]) == 0
    assert "rose from" in capsys.readouterr().out
    segment = ["segment", "in", "--out", "out"]
    assert main([*segment, "--model", "new.epmodel"]) == 0
    table = pd.read_csv("out/images.csv")
    assert table["count"][1] == pytest.approx(count(truth), abs=6)
    assert set(table["model"]) == {ep.Model.load("new.epmodel").name}
    assert main([*segment, "--model", str(saved)]) == main(segment) == 2
    Path("new.epmodel").unlink()
    shutil.copy("in/0.tif", "in/2.tif")
    assert main([*segment, "--settings", "out/settings.toml"]) == 0
    assert pd.read_csv("out/images.csv")["count"][2] == table["count"][0]


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_gets_the_model(model, tmp_path):
    from distributed import Client

    image, _ = bright_among_dim(1)
    expected = ep.segment(image, model=model, tile=160).labels
    with Client(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        result = ep.segment(image, model=model, tile=160, out=tmp_path / "a.zarr")
        assert np.array_equal(result.labels.compute(), expected)
