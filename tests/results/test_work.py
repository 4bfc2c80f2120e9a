import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

import napari_epartition as ep
from napari_epartition.engine import solution
from napari_epartition.planning import limits
from scenes import cells_with_nuclei, count, make_walls


def are_the_same(first, second):
    assert np.array_equal(np.asarray(first.labels), np.asarray(second.labels))
    assert (first.settings, first.corrections) == (second.settings, second.corrections)
    assert (first.dropped, first.summary()) == (second.dropped, second.summary())
    assert np.allclose(
        first.measure().astype(float), second.measure().astype(float), equal_nan=True
    )
    return True


def test_all_is_as_it_was_and_correcting_goes_on(tmp_path):
    image, _ = make_walls()
    mask = np.ones(image.shape, bool)
    mask[224:] = False
    guides = {"mask": mask, "seeds": [(16, 8), (16, 24), (80, 80)], "drop_edge": False}
    result = ep.segment(image.T, axes="XY", spacing=(0.5, 0.5), unit="µm", **guides)
    result = result.with_granularity(0.2).merge((48, 48), (48, 80)).split((48, 48), (48, 80))
    result = result.delete((48, 80)).delete((48, 48))
    result.save(tmp_path / "a.zarr")
    opened = ep.load(shutil.move(tmp_path / "a.zarr", tmp_path / "moved.zarr"))
    assert are_the_same(result, opened)
    for step in (lambda one: one.add((48, 48)), lambda one: one.with_granularity(-0.3)):
        assert are_the_same(step(result), step(opened))
    for_others = ep.read(tmp_path / "moved.zarr")
    assert (for_others.spacing, for_others.unit) == ((0.5, 0.5), "µm")
    assert np.array_equal(for_others.data[:].T, result.labels)


@pytest.mark.parametrize("is_large", [False, True])
def test_cells_keep_their_nuclei_whatever_the_detector_now_finds(tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(limits, "LARGE", 100_000)
    result = ep.segment(cells_with_nuclei(2)[0], axes="CYX", drop_edge=True)
    result.save(tmp_path / "a.zarr")
    monkeypatch.setattr(solution.Solution, "_find_foreground", lambda _, found: found.seeds < 0)
    opened = ep.load(tmp_path / "a.zarr")
    assert np.array_equal(np.asarray(opened.labels), result.labels)
    assert np.array_equal(np.asarray(opened.nuclei), result.nuclei)
    opened.save(tmp_path / "a.zarr", overwrite=True)
    assert count(np.asarray(ep.load(tmp_path / "a.zarr").nuclei)) == 24


def test_it_refers_to_its_file_and_notices_when_that_moves_or_changes(discs, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", discs)
    result = ep.segment(tmp_path / "a.tif", spacing=(2, 2))
    result.save(tmp_path / "a.zarr")
    stored = [path.read_bytes() for path in (tmp_path / "a.zarr").rglob("*") if path.is_file()]
    assert sum(map(len, stored)) < 20_000
    assert not any(str(tmp_path).encode() in content for content in stored)
    assert are_the_same(result, ep.load(tmp_path / "a.zarr"))
    moved = (tmp_path / "a.tif").rename(tmp_path / "b.tif")
    with pytest.raises(FileNotFoundError, match="image="):
        ep.load(tmp_path / "a.zarr")
    assert are_the_same(result, ep.load(tmp_path / "a.zarr", image=moved))
    tifffile.imwrite(moved, discs.T)
    with pytest.raises(ValueError, match="not the image"):
        ep.load(tmp_path / "a.zarr", image=moved)


def test_another_tools_labels(discs, disc_labels, tmp_path):
    result = ep.from_labels(discs, 7 * disc_labels).delete((32, 32))
    result.save(tmp_path / "a.zarr")
    assert are_the_same(result, ep.load(tmp_path / "a.zarr").with_granularity(0))


def test_nothing_else_is_replaced_or_taken_for_work(discs, tmp_path):
    result = ep.segment(discs, out=tmp_path / "labels.zarr")
    result.save(tmp_path / "a.zarr")
    with pytest.raises(FileExistsError):
        result.save(tmp_path / "a.zarr")
    with pytest.raises(FileExistsError):
        result.save(tmp_path / "labels.zarr", overwrite=True)
    with pytest.raises(ValueError, match="no saved work"):
        ep.load(tmp_path / "labels.zarr")
    (tmp_path / "a.zarr/work/about.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(ValueError, match="format 2"):
        ep.load(tmp_path / "a.zarr")


def test_stored_work_of_format_1_opens_whole():
    stored = Path(__file__).parents[1] / "stored" / "work-1"
    result = ep.load(stored / "work.zarr")
    with np.load(stored / "expected.npz") as expected:
        assert np.array_equal(result.labels, expected["labels"])
        assert np.array_equal(result.nuclei, expected["nuclei"])
    assert (result.settings.spacing, result.settings.grow) == ((0.5, 0.5), 1)
    assert [correction.kind for correction in result.corrections] == ["delete"]
