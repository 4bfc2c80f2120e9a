import json
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.corrections.correction import Correction, Drawing
from napari_epartition.corrections.file import load_corrections
from napari_epartition.results.editing import corrected
from scenes import balls, count, found, is_connected, make_walls, photograph

STORED = Path(__file__).parents[1] / "stored/corrections-1.json"
A, B, C, FAR = (16, 16), (16, 48), (16, 80), (200, 200)


@pytest.fixture(scope="module")
def walls():
    return ep.segment(make_walls()[0])


def test_a_merge_changes_only_its_regions_and_ids_are_not_reused(walls):
    before = walls.labels.copy()
    merged = walls.merge(A, B)
    assert np.array_equal(merged.labels, np.where(before == before[B], before[A], before))
    assert np.array_equal(walls.labels, before)
    assert merged.history == walls.history
    parted = merged.split(A, B)
    assert np.mean((parted.labels == parted.labels[B]) != (before == before[B])) < 0.001
    assert {parted.labels[A], parted.labels[B]} == {before[A], 65}
    assert list(parted.dropped) == [0]
    assert "Correction 1 (merge at (16, 16)) was dropped" in parted.warnings[0]
    assert max(parted.merge(A, B).split(A, B).labels[[16, 16], [16, 48]]) == 66
    assert parted.measure()["label"].tolist() == np.unique(parted.labels).tolist()


def test_a_split_works_inside_one_superpixel():
    image, truth = make_walls()
    result = ep.segment(image, superpixels=truth).split((16, 8), (16, 24))
    halves = [np.count_nonzero(result.labels == result.labels[16, x]) for x in (8, 24)]
    assert sum(halves) == 1024
    assert min(halves) > 250
    assert is_connected(result.labels)


def test_the_newest_correction_wins_and_one_that_was_overruled_can_return(walls):
    result = walls.merge(A, B).merge(B, C).split(A, C)
    assert list(result.dropped) == [0]
    assert result.labels[A] != result.labels[B] == result.labels[C]
    result = result.split(B, C)
    assert list(result.dropped) == [1]
    assert result.labels[A] == result.labels[B] != result.labels[C]


def test_a_stroke_beside_an_old_split_undoes_it(walls):
    split = walls.merge(A, B).split(A, B)._segmentation
    stroke = Correction.at(split.image, "merge", [(20, 20), (20, 44)])
    result = ep.Result(corrected(split, stroke, overrule=True))
    assert count(result.labels) == 63
    assert np.array_equal(result.with_granularity(0).labels, result.labels)


def test_deleting_and_adding_an_object(discs, disc_labels):
    deleted = ep.segment(discs).delete((32, 32))
    assert count(deleted.labels) == count(deleted.with_granularity(0.3).labels) == 15
    assert "15 regions" in deleted.summary()
    added = deleted.add((35, 30))
    assert added.labels[32, 32] == 17
    assert found(disc_labels, added.labels, 0.8) == 16


def test_a_merge_of_two_seeds_is_dropped():
    seeded = ep.segment(make_walls()[0], seeds=[A, B])
    assert {(0, 0), (0, 1)} not in [
        {(y // 32, x // 32) for y, x in doubt} for doubt in seeded.doubts(999)
    ]
    result = seeded.merge((10, 10), (10, 40))
    assert np.array_equal(result.labels, seeded.labels)
    assert result.dropped == {0: "it conflicts with the seeds"}


def test_volumes_and_frames():
    ball = balls((30, 40, 40), [(15, 20, 20)], 11)
    result = ep.segment(photograph(np.stack([ball, ball])), axes="TZYX")
    parted = result.split((1, 9, 20, 20), (1, 21, 20, 20))
    assert [count(frame) for frame in parted.labels] == [1, 2]
    assert is_connected(parted.labels[1])
    with pytest.raises(ValueError, match="one frame"):
        result.merge((0, 15, 20, 20), (1, 15, 20, 20))


@pytest.mark.parametrize(
    ("kind", "points", "cause"),
    [
        ("merge", (A, FAR), "do not touch"),
        ("split", (A, A), "different"),
        ("merge", (A, (-1, 5)), "inside"),
        ("add", (A,), "already"),
    ],
)
def test_a_correction_that_makes_no_sense_is_refused(walls, kind, points, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(walls, kind)(*points)


@cache
def small(kind):
    image = getattr(samples, kind)((72, 72), 20)[0]
    return image, ep.segment(image)


spots = st.tuples(st.integers(3, 9), st.integers(3, 9)).map(lambda p: (6 * p[0], 6 * p[1]))
actions = st.tuples(
    st.sampled_from(["merge", "split"] * 3 + ["delete", "add", "undo", "slide", "rerun"]),
    spots,
    spots,
)


@pytest.mark.parametrize("kind", ["tissue", "nuclei"])
@given(st.lists(actions, min_size=10, max_size=30))
def test_every_correction_that_was_not_dropped_is_honoured(kind, sequence):
    image, result = small(kind)
    results = [result]
    for action, p, q in sequence:
        last = results[-1]
        if action == "undo":
            results = results[:-1] or results
        elif action == "slide":
            results.append(last.with_granularity((p[0] - 36) / 18))
        elif action == "rerun":
            results.append(ep.segment(image, size=p[0] / 1.5, corrections=last.corrections))
        else:
            with suppress(ValueError):
                results.append(
                    getattr(last, action)(*((p, q) if action in ("merge", "split") else (p,)))
                )
                assert len(last.corrections) not in results[-1].dropped
                touched = np.isin(last.labels, [last.labels[p], last.labels[q]])
                assert last.dropped or np.array_equal(
                    results[-1].labels[~touched], last.labels[~touched]
                )
        result = results[-1]
        assert is_connected(result.labels)
        for index, correction in enumerate(result.corrections):
            ids = [result.labels[spot[1:]] for spot in correction.spots]
            honoured = {
                "merge": ids[0] == ids[-1],
                "split": ids[0] != ids[-1],
                "delete": ids[0] == 0,
                "add": ids[0] > 0,
            }
            assert honoured[correction.kind] == (index not in result.dropped)
    assert np.array_equal(
        result.with_granularity(result.settings.granularity).labels, result.labels
    )


def test_saved_corrections_replay_on_their_own_image_only(walls, discs, tmp_path):
    result = walls.merge(A, B).split((80, 70), (80, 90)).delete(FAR)
    result.save_corrections(path := tmp_path / "c.json")
    image = make_walls()[0]
    assert np.array_equal(ep.segment(image.astype(float), corrections=path).labels, result.labels)
    assert not ep.segment(image, corrections=path, content="boundaries", granularity=0.4).dropped
    with pytest.raises(ValueError, match="another image"):
        ep.segment(discs, corrections=path)


RAMP = ep.Image(np.arange(2 * 40 * 50).reshape(2, 40, 50), "TYX")


def test_format_1_is_read_whole():
    assert [(c.kind, c.time, c.groups) for c in load_corrections(STORED, RAMP)] == [
        ("merge", 0, (((0, 1, 2), (0, 3, 4)),)),
        ("split", 1, (((0, 5, 6),), ((0, 7, 8),))),
        ("delete", 0, (((0, 9, 10),),)),
        ("add", 1, (((0, 11, 12),),)),
    ]


junk = st.recursive(
    st.none() | st.integers(-2, 60) | st.floats() | st.sampled_from(["merge", ""]),
    lambda x: st.lists(x, max_size=3),
)


@given(st.sampled_from(["kind", "frame", "groups"]), junk)
def test_a_damaged_file_is_replayed_or_refused(tmp_path, key, value):
    stored = json.loads(STORED.read_text())
    stored["corrections"][0][key] = value
    (path := tmp_path / "c.json").write_text(json.dumps(stored))
    try:
        assert len(ep.segment(RAMP, corrections=path).corrections) == 4
    except ValueError as error:
        assert "not a file of corrections" in str(error) or "outside this image" in str(error)


def test_the_weakest_wall_is_doubted_first_and_only_until_it_is_decided():
    boundary = (make_walls()[0] > 500) * 1.0
    boundary[66:94, 63:65] = 0.65
    result = ep.segment(boundary, content="boundaries")
    (p, q), second = result.doubts(2)
    assert {(y // 32, x // 32) for y, x in (p, q)} == {(2, 1), (2, 2)}
    assert result.split(p, q).doubts(1) == [second]


@pytest.mark.parametrize("radius", [8, 14, 50])
def test_add_gives_the_whole_of_a_faint_object_of_any_size(discs, radius):
    faint = balls((256, 256), [(128, 128)], radius)
    image = np.hstack([discs, photograph(0.06 * faint)])
    result = ep.segment(image)
    result = result.delete((128, 384)) if result.labels[128, 384] else result
    added = result.add((128 + radius // 3, 384)).labels[:, 256:]
    assert found(faint, added, 0.75) == 1


def test_add_gives_one_whole_cell_of_a_gap_in_tissue():
    image, _ = make_walls()
    image[2:94, 2:126] = 100
    result = ep.segment(image).delete((48, 144))
    result = result.delete((48, 64)) if result.labels[48, 64] else result
    added = result.add((20, 20)).labels
    assert np.count_nonzero(added == added[20, 20]) == pytest.approx(96 * 128, rel=0.05)
    assert added[48, 144] == 0


def test_drawings_are_saved_and_replayed(walls, tmp_path):
    pixels = balls((1, 40, 40), [(0, 20, 20)], 18) > 0
    drawing = Drawing.of("draw", 0, (slice(0, 1), slice(50, 90), slice(60, 100)), pixels, 700)
    result = ep.Result(corrected(walls._segmentation, drawing))
    result.save_corrections(tmp_path / "c.json")
    again = ep.segment(make_walls()[0], size=26, corrections=tmp_path / "c.json")
    assert again.corrections == result.corrections
    assert np.array_equal(again.labels[50:90, 60:100] == 700, pixels[0])
