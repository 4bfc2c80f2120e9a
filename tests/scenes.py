"""Test images with known answers, and ways to compare label images."""

import numpy as np
from scipy import ndimage, sparse
from skimage.measure import label


def photograph(signal, seed=0, light=1.0):
    noise = np.random.default_rng(seed).normal(0, 10, signal.shape)
    return ((100 + 900 * signal) * light + noise).clip(0).astype(np.uint16)


def balls(shape, centres, radius, spacing=1):
    points = np.moveaxis(np.indices(shape), 0, -1) * spacing
    labels = np.zeros(shape, int)
    for number, centre in enumerate(centres, 1):
        labels[np.linalg.norm(points - centre, axis=-1) <= radius] = number
    return labels


def make_discs(light=1.0):
    places = (32, 96, 160, 224)
    labels = balls((256, 256), [(y, x) for y in places for x in places], 14)
    return photograph(labels > 0, light=light), labels


def make_walls(side=256, every=32, light=1.0):
    y, x = np.ogrid[:side, :side]
    walls = ((y + 1) % every < 2) | ((x + 1) % every < 2)
    return photograph(walls, light=light), 1 + y // every * (side // every + 1) + x // every


def found(truth, labels, overlap=0.7):
    """How many true objects one region matches, by intersection over union."""
    table = (
        sparse.coo_array((np.ones(truth.size), (truth.ravel(), np.ravel(labels)))).tocsr().tocoo()
    )
    union = table.sum(1)[table.row] + table.sum(0)[table.col] - table.data
    return np.count_nonzero((table.data >= overlap * union) & (table.row > 0) & (table.col > 0))


def count(labels):
    return np.count_nonzero(np.unique(labels))


def agreement(a, b):
    hits = found(a, b, 0.501)
    return hits / (count(a) + count(b) - hits)


def same_partition(a, b):
    a, b = np.asarray(a), np.asarray(b)
    pairs = len(np.unique(np.c_[a.ravel(), b.ravel()], axis=0))
    return np.array_equal(a == 0, b == 0) and pairs == len(np.unique(a)) == len(np.unique(b))


def is_connected(labels):
    return label(labels, connectivity=1).max() == count(labels)


def is_fresh(labels):
    """Each label is one piece, and the ids go from 1 with no gaps."""
    return is_connected(labels) and count(labels) == labels.max() and labels.min() >= 0


def scattered_discs(shape, diameters, seed=0):
    """Labels of discs that do not touch, at random places."""
    rng = np.random.default_rng(seed)
    centres = np.zeros((0, 2))
    radii = np.array(diameters) / 2
    for placed, radius in enumerate(radii):
        darts = rng.uniform(radius + 2, np.array(shape) - radius - 2, (3000, 2))
        gaps = np.linalg.norm(darts[:, None] - centres, axis=2) - radii[:placed] - radius
        centres = np.vstack([centres, darts[(gaps > 3).all(1)][0]])
    y, x = np.indices(shape)
    labels = np.zeros(shape, int)
    for number, ((row, column), radius) in enumerate(zip(centres, radii, strict=True), 1):
        labels[np.hypot(y - row, x - column) <= radius] = number
    return labels


def softly(signal, sigma=0.8):
    """As a lens gives it."""
    return ndimage.gaussian_filter(np.asarray(signal, float), sigma)


def bright_among_dim(seed):
    """Only the brighter discs are wanted, which no detector can know."""
    labels = scattered_discs((320, 320), [20] * 70, seed)
    is_wanted = labels % 2 == 1
    return photograph(
        softly(is_wanted + 0.35 * (labels > 0) * ~is_wanted), seed
    ), labels * is_wanted


def cells_with_nuclei(ratio, seed=0, empty_every=0):
    """A protein with a known ratio of nucleus to cytoplasm, beside a nuclear stain.

    Also gives the labels of the cells and of the nuclei.
    """
    cells = scattered_discs((360, 360), [44] * 24, seed)
    nuclei = cells * (ndimage.distance_transform_edt(cells) > 12)
    if empty_every:
        nuclei[nuclei % empty_every == 0] = 0
    protein = 0.3 * (cells > 0) * np.where(nuclei > 0, ratio, 1)
    channels = [photograph(softly(protein), seed), photograph(softly(nuclei > 0), seed + 1)]
    return np.stack(channels), cells, nuclei
