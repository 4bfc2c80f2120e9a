"""Which pixels count as blank. A mistake either way loses objects."""

import numpy as np
import pytest
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont

from napari_epartition import samples
from napari_epartition.contours.sample import take_sample
from napari_epartition.contours.scaling import Scaling
from napari_epartition.images import boxes
from napari_epartition.images.frames import Frame
from napari_epartition.images.image import Image
from scenes import balls, make_discs, make_walls, photograph, softly

NUCLEI = samples.nuclei((256, 256))[0] + 500.0
DISCS = make_discs()[1] > 0
Y, X = np.indices(NUCLEI.shape)
BAR = (abs(Y - 244) < 3) & (abs(X - 200) < 40)
NOISE = np.random.default_rng(0).normal(0, 1, NUCLEI.shape)
AREAS = {
    "bar": BAR,
    "thin bar": BAR & (Y == 244),
    "stout bar": (abs(Y - 230) < 8) & (abs(X - 200) < 20),
    "bar with ticks": BAR | ((abs(Y - 244) < 7) & (abs(abs(X - 200) - 39) < 2)),
    "missing tile": (abs(Y - 128) < 30) & (abs(X - 128) < 30),
    "gutters": (Y % 86 > 80) | (X % 86 > 80),
    "small round field": np.hypot(Y - 128, X - 128) > 85,
}


def sample_of(pixels, axes="YX"):
    return take_sample(Frame(Image(pixels, axes)), None, is_photograph=True)


def span_of(pixels):
    return Scaling.of(sample_of(pixels).views).span


def missing(pixels, axes="YX"):
    frame = sample_of(pixels, axes).frame
    found = frame.missing(boxes.whole(frame.shape))
    return np.squeeze(np.zeros(frame.shape, bool) if found is None else found)


@pytest.mark.parametrize("area", AREAS)
@pytest.mark.parametrize("value", [65535, -(2**31), 1e20])
def test_a_far_value_is_blank_whatever_its_shape(area, value):
    image = np.where(AREAS[area], value, NUCLEI)
    assert np.array_equal(missing(image), AREAS[area])
    assert span_of(image) == pytest.approx(span_of(NUCLEI), rel=0.15)


def test_smoothed_text_beside_a_bar_plays_no_part_in_the_scaling():
    picture = Picture.new("L", NUCLEI.shape)
    ImageDraw.Draw(picture).text((170, 205), "50 um", 255, ImageFont.load_default(26))
    ink = np.maximum(np.asarray(picture) / 255, BAR)
    image = np.rint(NUCLEI + ink * (65535 - NUCLEI)).astype(np.uint16)
    assert missing(image)[ink > 0.1].mean() > 0.97
    assert span_of(image) == pytest.approx(span_of(NUCLEI), rel=0.15)


def test_a_hot_pixel_does_not_hide_a_bar():
    image = np.where(BAR, 4095, NUCLEI)
    image[20, 20] = 65535
    assert np.array_equal(missing(image), BAR)


@pytest.mark.parametrize(
    "image",
    [100 + 900 * DISCS, NUCLEI[:128, :128].repeat(2, 0).repeat(2, 1)],
    ids=["clean", "enlarged"],
)
@pytest.mark.parametrize("area", [BAR, Y < 10], ids=["bar", "margin"])
def test_blanks_are_found_on_clean_and_on_enlarged_images(image, area):
    assert np.array_equal(missing(np.where(area, 65535, image)), area)


ON_A_CORNER = DISCS | (np.hypot(Y, X) < 16)
RODS = (Y % 32 < 6) & (X % 64 < 30)
SPECIMENS = {
    "saturated discs, one on a corner": np.where(ON_A_CORNER, 255, 20 + 5 * NOISE),
    "black discs, one on a corner": np.where(ON_A_CORNER, 0, 200 + 5 * NOISE),
    "saturated discs among dim ones": np.where(DISCS, 9000, photograph(np.roll(DISCS, 32, 0))),
    "saturated rods": np.where(RODS, 255, 20 + 5 * NOISE),
    "saturated walls": make_walls()[0].clip(0, 500)[9:, 9:240][:240],
    "one masked cell": (np.hypot(Y - 128, X - 128) < 100) * (150 + 10 * NOISE),
    "masked nuclei on a negative value": np.where(DISCS, 3 + NOISE / 9 + Y / 999, -1),
    "a label image": make_discs()[1],
    "a clipped background": (NUCLEI - 700).clip(0),
}


@pytest.mark.parametrize("name", SPECIMENS)
def test_constant_parts_of_a_specimen_are_not_blank(name):
    assert not missing(SPECIMENS[name]).any()


def test_a_bar_in_a_stack_does_not_take_the_saturated_nuclei_along():
    nuclei = balls((18, 256, 256), [(9, 60, 60), (9, 60, 180), (9, 160, 100)], 7) > 0
    stack = (20 + 5 * NOISE + 12 * DISCS + 500 * softly(nuclei, 1)).clip(0, 255).astype(np.uint8)
    stack[:, BAR] = 255
    assert np.array_equal(missing(stack, "ZYX"), np.broadcast_to(BAR, stack.shape))


def test_a_blank_in_one_channel_costs_the_others_nothing():
    assert not missing(np.stack([NUCLEI, NUCLEI.T * (X > 100)]), "CYX").any()
    stack = np.stack([NUCLEI] * 24) + np.random.default_rng(1).normal(0, 9, (24, 1, 256))
    middle_plane_only = stack * (np.arange(24) == 12)[:, None, None]
    assert not missing(np.stack([stack, middle_plane_only]), "CZYX").any()


@pytest.mark.parametrize(("side", "contrast"), [(80, 6), (256, 1.5)])
def test_only_channels_that_show_something_are_kept(side, contrast):
    faint = NOISE + contrast * softly(DISCS, 2)
    channels = np.stack([NOISE.T, NUCLEI, faint, 0 * NOISE])[:, :side, :side]
    assert sample_of(channels, "CYX").frame.channels == (1, 2)


@pytest.mark.parametrize("every", [12, 32, 64, 101])
def test_a_grid_of_walls_is_no_noise_but_a_cameras_stripes_are(every):
    channels = np.stack([make_walls(every=every)[0], NUCLEI, NOISE + NOISE[0] / 2])
    assert sample_of(channels, "CYX").frame.channels == (0, 1)
