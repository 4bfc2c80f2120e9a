import numpy as np
import pytest

import napari_epartition as ep
from scenes import count, make_walls


@pytest.fixture(scope="module")
def theirs():
    """With sparse ids, two cells joined, and one cut in two."""
    image, truth = make_walls()
    labels = truth * 1000
    labels[64:96, 96:128] = labels[80, 80]
    labels[128:160, 128:144] = 7
    return image, labels


@pytest.mark.parametrize("is_stored", [False, True])
def test_another_tools_labels_keep_their_ids_and_get_our_tools(theirs, tmp_path, is_stored):
    image, labels = theirs
    out = tmp_path / "a.zarr" if is_stored else None
    result = ep.from_labels(image, labels, spacing=(0.5, 0.5), unit="µm", out=out)
    assert np.array_equal(np.asarray(result.labels), labels)
    assert result.reports[0].count == 64
    assert result.measure()["label"].tolist() == np.unique(labels).tolist()
    doubted = {frozenset((labels[p], labels[q])) for p, q in result.doubts(2)}
    assert doubted == {frozenset([labels[80, 80]]), frozenset([7, labels[140, 150]])}
    corrected = result.split((80, 80), (80, 112)).merge((140, 135), (140, 150))
    after = np.asarray(corrected.labels)
    assert after.max() == labels.max() + 1
    assert np.count_nonzero(after != labels) < 1600
    again = ep.from_labels(image, labels, corrections=corrected.corrections)
    assert np.array_equal(again.labels, after)
    with pytest.raises(ValueError, match="another tool"):
        result.with_granularity(0.5)


def test_empty_labels_can_be_added_to(discs):
    assert count(ep.from_labels(discs, 0 * discs).add((32, 32)).labels) == 1


@pytest.mark.parametrize(
    ("labels", "cause"), [(np.ones((9, 9)), "shape"), (np.full((256, 256), -1), "whole")]
)
def test_bad_labels_are_refused(discs, labels, cause):
    with pytest.raises(ValueError, match=cause):
        ep.from_labels(discs, labels)
