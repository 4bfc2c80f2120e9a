"""The slider, seeds, corrections and doubts give the same whole, by tiles and on disk."""

import gc

import numpy as np
import pytest

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.engine import joining
from napari_epartition.store.stack import Stack
from scenes import agreement, count, is_connected, make_discs, make_walls

SHAPE = (300, 1100)  # two levels


@pytest.fixture(scope="module")
def image():
    return samples.tissue(SHAPE)[0]


@pytest.fixture(scope="module")
def whole(image):
    return ep.segment(image)


@pytest.fixture(params=["tiles", "stored", "stored tiles"])
def elsewhere(request, tmp_path, monkeypatch):
    monkeypatch.setattr(joining, "CONTRACTED_ABOVE", 0)
    options = {"tile": 128} if "tiles" in request.param else {}
    return options | ({"out": tmp_path / "a.ome.zarr"} if "stored" in request.param else {})


def are_equal(first, second):
    return np.array_equal(np.asarray(first), np.asarray(second))


def centres(result):
    table = result.measure().set_index("label")
    return table[["centroid_y_pixels", "centroid_x_pixels"]].round().astype(int)


def edits_for(result):
    at = centres(result)
    pairs = result.neighbours()[["label", "neighbour"]].to_numpy()[::40]
    merges = [("merge", tuple(at.loc[a]), tuple(at.loc[b])) for a, b in pairs]
    splits = [
        ("split", (y, x - 3), (y, x + 3)) for y, x in at.to_numpy()[105:400:30] if 9 < x < 999
    ]
    return [*merges, *splits, ("delete", (128, 128)), ("delete", (200, 600)), ("add", (200, 600))]


def edited(result, edits):
    for kind, *positions in edits:
        result = getattr(result, kind)(*positions)
    return result


def test_the_same_edits_give_the_same_labels(image, whole, elsewhere):
    edits = edits_for(whole)
    plain = ep.segment(image, **elsewhere)
    before = np.array(plain.labels)
    result = edited(plain, edits)
    labels = np.asarray(result.labels)
    expected = edited(whole, edits)
    assert agreement(before, labels) < 0.95
    assert agreement(expected.labels, labels) >= 0.99
    assert result.reports[0].count == count(labels) == len(result.measure())
    assert are_equal(plain.labels, before)
    for level in result.levels[1:]:
        assert are_equal(level, labels[::2, ::2])
    assert are_equal(result.with_granularity(0).labels, labels)


def test_corrections_are_written_into_a_new_store(image, whole, tmp_path):
    corrected = edited(whole, edits_for(whole))
    result = ep.segment(image, corrections=corrected.corrections, out=tmp_path / "a.zarr")
    assert agreement(corrected.labels, ep.read(tmp_path / "a.zarr").data[:]) >= 0.99
    assert are_equal(result.levels[1], result.labels[::2, ::2])
    further = result.delete((20, 20))
    further.save_labels(tmp_path / "b.zarr")
    assert are_equal(ep.read(tmp_path / "b.zarr").data[:], further.labels)
    assert ep.read(tmp_path / "a.zarr").data[20, 20] > 0
    with pytest.raises(FileExistsError):
        result.save_labels(tmp_path / "b.zarr", overwrite=True)


def test_an_edit_reads_only_its_surroundings(image, whole, tmp_path, monkeypatch):
    result = ep.segment(image, tile=128, out=tmp_path / "a.zarr").delete((150, 900))
    edits = edits_for(whole)
    sizes = []
    read = Stack.read

    def counted(*args):
        sizes.append((block := read(*args)).size)
        return block

    monkeypatch.setattr(Stack, "read", counted)
    monkeypatch.delattr(Stack, "write")
    edited(result, edits)
    assert 0 < max(sizes) <= 2 * 128**2


@pytest.mark.parametrize("granularity", [-0.9, 0.8])
def test_the_slider_gives_what_a_run_does(image, whole, elsewhere, granularity):
    slid = np.asarray(ep.segment(image, **elsewhere).with_granularity(granularity).labels)
    assert count(slid) != count(whole.labels)
    # Near its finest, the slider splits cells at mere ripples, and tiles tip some of those.
    least = 0.95 if granularity > 0 else 0.97
    assert agreement(whole.with_granularity(granularity).labels, slid) >= least
    again = ep.segment(image, granularity=granularity, tile=elsewhere.get("tile"))
    assert are_equal(again.labels, slid)


def test_the_sliders_labels_stay_on_disk_as_long_as_they_are_used(image, tmp_path):
    result = ep.segment(image, out=tmp_path / "a.zarr")
    labels = result.with_granularity(0).labels
    gc.collect()
    assert are_equal(labels, result.labels)
    del labels
    gc.collect()
    assert not list(tmp_path.rglob("temporary-*"))


@pytest.mark.parametrize("as_labels", [False, True])
def test_seeds_on_seams(elsewhere, as_labels):
    image = make_walls()[0][:, 16:]
    columns = (*range(32, 240, 32), *([] if as_labels else [127, 136]))
    seeds = np.array([(y, x) for y in range(16, 256, 32) for x in columns])
    given = seeds
    if as_labels:
        given = np.zeros(image.shape, int)
        for number, (y, x) in enumerate(seeds, 1):
            given[y - 2 : y + 2, x - 9 : x + 9] = number
    options = {"seeds": given, "one_per_seed": True}
    labels = np.asarray(ep.segment(image, **options, **elsewhere).labels)
    assert labels[tuple(seeds.T)].tolist() == list(range(1, len(seeds) + 1))
    assert is_connected(labels)
    assert agreement(ep.segment(image, **options).labels, labels) >= 0.99


def test_doubts(image, whole, elsewhere):
    def decisions(result, n):
        return {frozenset((whole.labels[p], whole.labels[q])) for p, q in result.doubts(n)}

    assert len(decisions(whole, 30) & decisions(ep.segment(image, **elsewhere), 40)) >= 18


def test_the_steps_on_the_way(image, whole, elsewhere):
    result = ep.segment(image, **elsewhere)
    assert np.abs(np.asarray(result.boundary) - whole.boundary).mean() < 0.01
    assert is_connected(np.asarray(result.superpixels))
    assert result.neighbours()["border_strength"].mean() > 0.7


def test_a_stored_movie_with_grown_objects(tmp_path):
    discs, truth = make_discs()
    result = ep.segment(np.stack([discs] * 3, -1), axes="YXT", grow=5, out=tmp_path / "a.zarr")
    result = result.delete((32, 32, 1)).with_granularity(0.1)
    assert [report.count for report in result.reports] == [16, 15, 16]
    assert agreement(truth, np.asarray(result.nuclei[..., 0])) == 1
    assert count(np.asarray(result.nuclei[..., 1])) == 15


def test_a_result_shows_only_documented_names(whole, request):
    manual = (request.config.rootpath / "docs/api.md").read_text("utf-8")
    assert [name for name in dir(whole) if name[0] != "_" and f"`{name}" not in manual] == []
