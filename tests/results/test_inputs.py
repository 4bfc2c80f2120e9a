"""Axes, types, containers and bad input."""

import dask.array as da
import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.runtime import threads
from scenes import count, found, is_connected, is_fresh, same_partition


def test_a_stack_is_a_volume_unless_told_otherwise(discs, disc_labels):
    stack = np.stack([discs] * 3)
    result = ep.segment(stack)
    assert result.settings.axes == "ZYX"
    assert "ZYX was assumed" in result.warnings[0]
    assert found(np.stack([disc_labels] * 3), result.labels) == count(result.labels) == 16
    assert ep.segment(stack, axes="CYX").labels.shape == (256, 256)


def test_frames_are_segmented_one_by_one_with_one_choice(discs, disc_labels):
    movie = np.stack([np.roll(discs, 3 * k, 1) for k in range(5)])
    result = ep.segment(movie, axes="TYX")
    for k, labels in enumerate(result.labels):
        assert found(np.roll(disc_labels, 3 * k, 1), labels) == labels.max() == 16
        assert np.array_equal(
            labels, ep.segment(movie[k], content="objects", size=result.settings.size).labels
        )
    table = result.measure()
    assert table.groupby("frame").size().tolist() == [16] * 5
    assert "area_pixels" in table


def test_channels_first_last_and_rgb(discs, disc_labels):
    pair = np.stack([discs, discs // 3])
    first = ep.segment(pair, axes="CYX").labels
    assert found(disc_labels, first) == 16
    assert np.array_equal(first, ep.segment(np.moveaxis(pair, 0, -1), axes="YXC").labels)
    assert np.array_equal(ep.segment(discs[..., None]).labels, ep.segment(discs).labels)
    grey = (discs // 5).astype(np.uint8)
    for rgb in (
        np.dstack([grey] * 3),
        np.dstack([0 * grey, 0 * grey, grey]),
        np.dstack([grey] * 3 + [0 * grey + 255]),
    ):
        assert same_partition(ep.segment(rgb).labels, ep.segment(grey).labels)


@pytest.mark.parametrize("dtype", ["i4", "i8", "u8", "f2", "f4", "f8", ">u2", ">f4"])
def test_types_that_hold_the_same_values_give_the_same_result(discs, dtype):
    plain, other = ep.segment(discs), ep.segment(discs.astype(dtype))
    assert np.array_equal(plain.labels, other.labels)
    assert plain.measure().equals(other.measure())


@pytest.mark.parametrize(
    "change",
    [
        lambda a: (a // 5).astype("u1"),
        lambda a: a > 500,
        lambda a: a * 1e-12,
        lambda a: a * 1e20,
        lambda a: a + 1e12,
        lambda a: a - 5000.0,
    ],
)
def test_any_range_of_values(discs, disc_labels, change):
    labels = ep.segment(change(discs)).labels
    assert found(disc_labels, labels) == count(labels) == 16


def test_pixels_that_are_not_finite_are_left_out(discs, disc_labels):
    image = discs.astype(np.float32)
    image[:, :10], image[32, 32], image[100, 128] = np.nan, np.inf, -np.inf
    result = ep.segment(image)
    assert found(disc_labels, result.labels) == count(result.labels) == 16
    assert not result.labels[~np.isfinite(image)].any()
    assert ep.measure(disc_labels, image)["intensity_mean"].between(990, 1010).all()
    with pytest.raises(ValueError, match="NaN"):
        ep.segment(np.full((40, 40), np.nan))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda a: da.from_array(a, 64),
        zarr.array,
        lambda a: zarr.array(a.astype(">u2")),
        lambda a: [a, a[::2, ::2]],
        np.asfortranarray,
        np.ndarray.tolist,
    ],
)
def test_lazy_and_multiscale_images_give_the_same_labels(discs, wrap):
    assert np.array_equal(ep.segment(wrap(discs)).labels, ep.segment(discs).labels)


@given(st.permutations("TCZYX"))
def test_the_order_of_the_axes_changes_nothing(order):
    image = np.stack([samples.nuclei((3, 40, 50), 14, seed)[0] for seed in range(4)]).reshape(
        2, 2, 3, 40, 50
    )
    expected = ep.segment(image, axes="TCZYX", spacing=(2, 1, 1)).labels
    labels = ep.segment(
        image.transpose(["TCZYX".index(a) for a in order]), axes="".join(order), spacing=(2, 1, 1)
    ).labels
    assert np.array_equal(labels, expected.transpose(["TZYX".index(a) for a in order if a != "C"]))


@pytest.mark.parametrize("content", ["auto", "objects", "tissue", "color", "boundaries"])
@given(
    shape=st.lists(st.sampled_from([1, 1, 2, 3, 7, 17, 40]), min_size=2, max_size=3),
    dtype=st.sampled_from(["?", "i1", "u2", "f2", "f8"]),
    options=st.fixed_dictionaries(
        {},
        optional={
            "size": st.floats(2, 300),
            "granularity": st.floats(-1, 1),
            "superpixels": st.booleans(),
            "tile": st.just(16),
            "grow": st.floats(0, 5),
            "drop_edge": st.booleans(),
        },
    ),
)
def test_any_small_image_gives_valid_labels(content, shape, dtype, options):
    image = np.random.default_rng(len(options)).integers(0, 3, shape).astype(dtype)[..., ::-1]
    result = ep.segment(image, axes="ZYX"[-len(shape) :], content=content, **options)
    assert result.labels.shape == image.shape
    assert is_fresh(result.labels)
    assert len(result.measure()) == result.labels.max()


@pytest.mark.parametrize("solver", ["fast", "expansion"])
def test_labels_do_not_depend_on_the_number_of_threads(monkeypatch, solver):
    image = samples.tissue((1100, 1000), 70)[0]
    results = []
    for n in (1, 5):
        monkeypatch.setattr(threads, "cores", lambda n=n: n)
        results.append(ep.segment(image, solver=solver).labels)
    assert np.array_equal(*results)
    assert is_connected(results[0])
    assert results[0].max() > 200


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.zeros((0, 5)), {}, "empty"),
        ([np.zeros((9, 9)), np.zeros((4, 9))], {}, "one shape"),
        (np.zeros((9, 9)), {"size": 0.05}, "0.05 pixels"),
        (np.zeros((9, 9)), {"out": "labels.tif"}, "end in .zarr"),
        (np.zeros(5), {}, "2 to 5 axes"),
        (np.zeros((2,) * 6), {}, "2 to 5 axes"),
        (np.zeros((5, 5), complex), {}, "real numbers"),
        (np.zeros((5, 5)), {"axes": "ZYX"}, "do not fit"),
        (np.zeros((5, 5)), {"axes": "XX"}, "each once"),
        (np.zeros((5, 5)), {"spacing": (1, 0)}, "above 0"),
        (np.zeros((5, 5)), {"unit": "µm"}, "needs a spacing"),
        (np.zeros((5, 5)), {"mask": np.ones((4, 5))}, r"mask has shape \(4, 5\)"),
        (np.zeros((5, 5)), {"superpixels": np.full((5, 5), 0.5)}, "whole numbers"),
        (np.zeros((5, 5)), {"seeds": [(9, 9)]}, "inside"),
        (np.zeros((5, 5)), {"one_per_seed": True}, "needs seeds"),
        (np.zeros((5, 5)), {"channel": 1}, "no channel 1"),
        (np.zeros((5, 5)), {"content": "nuclei"}, "content must be one of"),
        (np.zeros((5, 5)), {"granularity": 2}, "from -1 to 1"),
        (np.zeros((5, 5)), {"size": np.nan}, "size must be"),
        (np.zeros((5, 5)), {"size": 0.5}, "0.5 pixels"),
        (np.zeros((5, 5)), {"granualrity": 0}, "did you mean 'granularity'"),
        (da.zeros((2**21, 2**20), chunks=2**18), {}, "limit"),
    ],
)
def test_bad_input_is_refused_with_its_cause(image, options, cause):
    with pytest.raises(ValueError, match=cause):
        ep.segment(image, **options)
