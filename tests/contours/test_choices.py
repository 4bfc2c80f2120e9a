"""What comes out with no settings."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import find_boundaries

import napari_epartition as ep
from napari_epartition import samples
from scenes import agreement, balls, count, found, is_fresh, make_discs, make_walls, photograph

RAMP = np.linspace(0.2, 1, 256)


@pytest.mark.parametrize("light", [1.0, RAMP], ids=["even", "ramp"])
@pytest.mark.parametrize(
    ("make", "content", "size"), [(make_discs, "objects", 28), (make_walls, "tissue", 36)]
)
def test_discs_and_walls_are_found_whatever_the_light(make, content, size, light):
    image, truth = make(light=light)
    result = ep.segment(image)
    assert (result.settings.content, result.settings.size) == (
        content,
        pytest.approx(size, rel=0.2),
    )
    assert found(truth, result.labels) == count(result.labels) == count(truth)
    assert not result.warnings


@pytest.mark.parametrize("make", [make_discs, make_walls])
def test_dark_on_bright_is_found_too(make):
    image, truth = make()
    assert found(truth, ep.segment(1200 - image).labels) == count(truth)


@pytest.mark.parametrize("diameter", [6, 12, 50, 150, 400])
def test_objects_of_every_size_have_true_areas(diameter):
    pitch = 2 * diameter
    centres = (np.indices((3, 3)).reshape(2, -1).T + 0.5) * pitch + (0.3, 0.1)
    truth = balls((3 * pitch,) * 2, centres, diameter / 2)
    labels = ep.segment(photograph(ndimage.gaussian_filter(1.0 * (truth > 0), 0.5))).labels
    assert found(truth, labels) == count(labels) == 9
    assert np.count_nonzero(labels) == pytest.approx(np.count_nonzero(truth), rel=0.05)


@pytest.mark.parametrize("side", [1024, 3000])
def test_three_discs_in_a_large_empty_field_are_three(side):
    truth = balls((side, side), np.array([(0.1, 0.2), (0.5, 0.55), (0.9, 0.4)]) * side, 14)
    labels = ep.segment(photograph(truth > 0)).labels
    assert found(truth, labels) == count(labels) == 3


@pytest.mark.parametrize("content", ["auto", "objects", "tissue"])
@pytest.mark.parametrize("shape", [(64, 64), (300, 500), (20, 80, 80)])
def test_blank_fields_give_nothing(shape, content):
    rng = np.random.default_rng(0)
    noise = photograph(np.zeros(shape))
    for image in (
        np.full(shape, 7),
        noise,
        noise + np.linspace(0, 200, shape[-1]),
        rng.poisson(0.1, shape),
    ):
        assert ep.segment(image, content=content).labels.max() == 0


@pytest.mark.parametrize("make", [samples.nuclei, samples.tissue])
@pytest.mark.parametrize(("shape", "least"), [((400, 400), 0.88), ((96, 128, 128), 0.72)])
def test_generated_samples(make, shape, least):
    image, truth = make(shape)
    labels = ep.segment(image).labels
    assert is_fresh(labels)
    assert agreement(truth, labels) >= least


def test_anisotropic_balls_are_solid_and_apart():
    spacing = (2, 0.5, 0.5)
    truth = balls((24, 96, 96), [(14, 24, 24), (34, 24, 24)], 8, np.array(spacing))
    result = ep.segment(photograph(truth > 0), spacing=spacing, unit="µm")
    assert found(truth, result.labels) == count(result.labels) == 2
    assert result.settings.size == pytest.approx(16, rel=0.25)
    for one in (result.labels == 1, result.labels == 2):
        assert np.array_equal(ndimage.binary_fill_holes(one), one)


def test_membranes_with_nuclei_give_cells_or_nuclei_in_any_order():
    walls, cells = make_walls(every=64)
    discs, nuclei = make_discs()
    result = ep.segment(np.stack([discs, walls]), axes="CYX")
    assert found(cells, result.labels) == count(result.labels) == 16
    assert np.array_equal(ep.segment(np.stack([walls, discs]), axes="CYX").labels, result.labels)
    assert found(nuclei, ep.segment(np.stack([walls, discs]), axes="CYX", channel=1).labels) == 16


@pytest.mark.parametrize("content", ["auto", "color"])
def test_regions_told_apart_by_colour(content):
    rng, truth = np.random.default_rng(0), samples.tissue((300, 300), 40)[1]
    image = rng.uniform(30, 225, (truth.max() + 1, 3))[truth] + rng.normal(0, 4, (300, 300, 3))
    labels = ep.segment(image.clip(0, 255).astype(np.uint8), content=content).labels
    assert found(truth, labels) >= 0.85 * count(labels) > 45


def test_a_black_margin_does_not_make_membranes_a_matter_of_colour():
    image, truth = samples.tissue((300, 300), 20)
    image = 3000 - image // 3
    image[:, :12] = 0
    assert found(truth, ep.segment(image).labels) > 0.8 * count(truth)


def test_a_clean_or_noisy_boundary_map_gives_its_cells():
    image, truth = make_walls()
    for boundary in (image > 500, image / image.max()):
        labels = ep.segment(boundary, content="boundaries").labels
        assert found(truth, labels) == count(labels) == 64


def test_given_content_and_size_are_obeyed(discs):
    settings = ep.segment(discs, content="tissue", size=60).settings
    assert (settings.content, settings.size) == ("tissue", 60)


def test_where_every_edge_is_a_true_border_the_weaker_ones_are_cut_too():
    """Without anchors, 2-means would find a class to connect among them."""
    truth = samples.tissue((200, 200))[1]
    strength = np.where(np.arange(200) < 100, 0.85, 1.0)
    boundary = find_boundaries(truth) * strength
    labels = ep.segment(boundary, content="boundaries", superpixels=truth).labels
    assert agreement(truth, labels) >= 0.9
