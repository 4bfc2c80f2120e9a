"""What real images carry besides their specimen plays no part."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import napari_epartition as ep
from napari_epartition import samples
from scenes import agreement, count, found, make_discs, make_walls, photograph, softly

Y, X = np.indices((200, 240))
AREAS = {
    "margins": (Y < 20) | (X >= 215),
    "bar": (abs(Y - 185) < 3) & (abs(X - 190) < 30),
    "corner": Y + X < 70,
    "round field": np.hypot(Y - 100, X - 120) > 125,
}


@pytest.fixture(scope="module", params=[samples.nuclei, samples.tissue])
def clean(request):
    image = request.param(Y.shape, 22)[0] + 2000.0
    return image, ep.segment(image).labels


@pytest.mark.parametrize(
    ("area", "value"),
    [
        ("margins", 0),
        ("margins", 65535),
        ("bar", 65535),
        ("corner", -9999),
        ("corner", -3.4e38),
        ("round field", 0),
    ],
)
def test_a_blank_area_gets_no_label_and_changes_no_other(clean, area, value):
    image, expected = clean
    blank = AREAS[area]
    result = ep.segment(np.where(blank, value, image).astype(np.float32))
    assert not result.labels[blank].any()
    untouched = expected * ~np.isin(expected, expected[blank])
    assert found(untouched, result.labels) >= 0.96 * count(untouched)
    assert count(result.labels) <= 1.03 * count(expected)
    assert result.measure()["intensity_mean"].between(2000, 5000).all()


def test_added_margins_give_exactly_the_same_labels_also_by_tiles(clean):
    image, expected = clean
    padded = np.pad(image, [(30, 0), (7, 30)])
    expected = np.pad(expected, [(30, 0), (7, 30)])
    assert np.array_equal(ep.segment(padded).labels, expected)
    assert agreement(ep.segment(padded, tile=128).labels, expected) >= 0.98


def test_a_margin_is_the_images_edge(clean):
    image, _ = clean
    kept = ep.segment(image, drop_edge=True).labels
    assert np.array_equal(ep.segment(np.pad(image, 9), drop_edge=True).labels, np.pad(kept, 9))


def test_a_white_bar_among_saturated_nuclei_is_no_object_and_they_stay(disc_labels):
    image = (photograph(softly(disc_labels > 0, 1.5)) // 3).clip(0, 255).astype(np.uint8)
    image[246:251, 180:240] = 255
    labels = ep.segment(image).labels
    assert found(disc_labels, labels) == count(labels) == 16
    assert labels[32, 32] > 0


@pytest.mark.parametrize("make", [make_discs, make_walls])
@pytest.mark.parametrize("limits", [(0, 600), (500, 2000), (500, 501)])
def test_a_clipped_background_or_signal_is_no_blank(make, limits):
    image, truth = make()
    labels = ep.segment(image.clip(*limits)).labels
    assert found(truth, labels) == count(labels) == count(truth)


@pytest.mark.parametrize("empty", [1, 2, 3])
def test_channels_of_noise_are_left_out(clean, empty):
    image, expected = clean
    noise = np.random.default_rng(0).normal(100, 10, (empty, *image.shape))
    noise += np.linspace(0, 50, image.shape[1])
    assert np.array_equal(ep.segment(np.r_[noise, [image]], axes="CYX").labels, expected)


def test_hot_pixels_make_no_object_and_no_hole(discs, disc_labels):
    discs[tuple(np.random.default_rng(0).integers(256, size=(2, 40)))] = 65535
    discs[32, 32] = 65535
    labels = ep.segment(discs).labels
    assert found(disc_labels, labels, 0.9) == count(labels) == 16
    assert labels[32, 32] > 0


def test_what_lies_off_the_mask_plays_no_part(clean):
    image, expected = clean
    glaring = 60.0 * samples.tissue((200, 300), 70)[0]
    mask = np.c_[np.ones(image.shape), np.zeros(glaring.shape)]
    labels = ep.segment(np.c_[image, glaring], mask=mask).labels[:, :240]
    inner = expected * ~np.isin(expected, expected[:, -6:])
    assert found(inner, labels) >= 0.95 * count(inner)


@pytest.fixture(scope="module")
def coarse_stack():
    image, truth = samples.tissue((96, 80, 80), 24)
    return image[::4], truth[::4]


def test_a_z_step_is_estimated_and_said(coarse_stack):
    image, truth = coarse_stack
    result = ep.segment(image, axes="ZYX")
    estimate = result.warnings[0].partition("estimated as ")[2].split()[0]
    assert float(estimate) == pytest.approx(4, rel=0.2)
    stated = ep.segment(image, axes="ZYX", spacing=(4, 1, 1))
    assert not any("z step" in warning for warning in stated.warnings)
    assert agreement(truth, result.labels) >= agreement(truth, stated.labels) - 0.08


def test_a_stack_with_a_pixel_size_alone_gives_the_same_labels_in_any_unit(coarse_stack, tmp_path):
    image, _ = coarse_stack
    for unit, pixel in (("um", 0.5), ("nm", 500), ("mm", 0.0005)):
        metadata = {"axes": "ZYX", "unit": unit}
        resolution = (1 / pixel, 1 / pixel)
        path = tmp_path / f"{unit}.tif"
        tifffile.imwrite(path, image, imagej=True, resolution=resolution, metadata=metadata)
    metadata = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
    tifffile.imwrite(tmp_path / "a.ome.tif", image, ome=True, metadata=metadata)
    first, *others = (ep.segment(path) for path in sorted(tmp_path.iterdir()))
    assert count(first.labels) > 30
    for other in others:
        assert agreement(first.labels, other.labels) >= 0.97
        assert "no z step" in other.warnings[0]
    assert "volume_voxels" in first.measure()  # an estimate is never passed off as a calibration


def test_the_rim_of_a_rotated_image_is_no_border(clean):
    image, _ = clean
    inside = ndimage.rotate(
        np.ones(image.shape), 12, order=1, reshape=False, mode="grid-constant"
    ).round(6)
    labels = ep.segment(image * inside).labels
    expected = ep.segment(image).labels
    untouched = expected * ~np.isin(expected, expected[inside < 1])
    assert found(untouched, labels) >= 0.95 * count(untouched)
