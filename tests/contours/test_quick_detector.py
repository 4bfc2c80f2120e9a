"""The quick detector stands in only where it sees what the full one does."""

import numpy as np
import pytest

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.contours import agreement as checking
from scenes import agreement


def is_quick(result):
    return result._segmentation.frames[0].plan.cue.is_quick


@pytest.mark.parametrize(
    ("make", "shape", "size"),
    [
        (samples.nuclei, (900, 900), 20),
        (samples.tissue, (900, 900), 20),
        (samples.tissue, (128, 256, 256), 28),
    ],
)
def test_a_large_clear_image_comes_out_alike(make, shape, size, monkeypatch):
    image, _ = make(shape, size)
    quick = ep.segment(image)
    monkeypatch.setattr(checking, "FEWEST_CORES", np.inf)
    full = ep.segment(image)
    assert (is_quick(quick), is_quick(full)) == (True, False)
    assert agreement(full.labels, quick.labels) > 0.98
    assert np.count_nonzero(quick.labels) == pytest.approx(np.count_nonzero(full.labels), rel=0.02)


def test_a_hard_image_gets_the_full_detector():
    image, _ = samples.tissue((900, 900), 20)
    noisy = image + np.random.default_rng(0).normal(0, 250, image.shape)
    assert not is_quick(ep.segment(noisy, content="tissue", size=20))
