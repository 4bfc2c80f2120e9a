"""The paper's experiment: edge partitioning against thresholding, on Berkeley photographs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.io import loadmat
from skimage.color import rgb2lab
from skimage.io import imread
from skimage.segmentation import felzenszwalb
from skimage.transform import rescale, resize

import napari_epartition as ep
from napari_epartition.runtime.arrays import Array

from .measures import berkeley_scores
from .report import header, row

LEVELS = range(20, 181, 20)  # of 255
MEASURES = ("PRI", "VoI", "BDE")
PLOT = Path(__file__).parents[1] / "docs/images/berkeley.png"


class Photo(NamedTuple):
    pixels: Array
    truths: list[Array]
    contours: Array  # ucm2: twice the photo's size, with the borders between its pixels

    def regions_below(self, level: float) -> Array:
        return ndimage.label(self.contours <= level)[0][1::2, 1::2]


def photos(data: Path) -> Iterator[Photo]:
    folder = data / "bsds500"
    for path in sorted((folder / "images").glob("*.jpg")):
        truths = [
            entry["Segmentation"][0, 0]
            for entry in loadmat(folder / "groundTruth" / f"{path.stem}.mat")["groundTruth"][0]
        ]
        yield Photo(imread(path), truths, loadmat(folder / "ucm2" / f"{path.stem}.mat")["ucm2"])


def partitioned(photo: Photo, solver: str = "fast", *, roots: bool = False) -> Array:
    nodes, contours = photo.regions_below(0) - 1, photo.contours
    ends = np.c_[
        np.r_[nodes[1:].ravel(), nodes[:, 1:].ravel()],
        np.r_[nodes[:-1].ravel(), nodes[:, :-1].ravel()],
    ]
    heights = np.r_[contours[2:-1:2, 1::2].ravel(), contours[1::2, 2:-1:2].ravel()]
    apart = ends[:, 0] != ends[:, 1]
    edges, which, lengths = np.unique(
        np.sort(ends[apart], 1), axis=0, return_inverse=True, return_counts=True
    )
    weights = np.bincount(which, heights[apart]) / lengths
    if roots:
        return ep.partition(edges, np.sqrt(weights), lengths=lengths).labels[nodes]
    if solver == "fast":
        return ep.partition(edges, weights).labels[nodes]
    lab = rgb2lab(photo.pixels).reshape(-1, 3)
    values = (
        np.column_stack([np.bincount(nodes.ravel(), c) for c in lab.T])
        / np.bincount(nodes.ravel())[:, None]
    )
    return ep.partition(edges, weights, solver=solver, values=values, n_labels=4).labels[nodes]


def pixel_graph(photo: Photo, solver: str, zoom: float) -> Array:
    small = rescale(photo.pixels, zoom, channel_axis=2)
    labels = ep.segment(small, content="color", superpixels=False, solver=solver).labels
    return resize(labels, photo.pixels.shape[:2], order=0)


def experiment(data: Path) -> None:
    import matplotlib.pyplot as plt

    every = list(photos(data))

    def scores(method: Callable[[Photo], Array]) -> Array:
        return np.mean([berkeley_scores(photo.truths, method(photo)) for photo in every], 0)

    curve = {
        level: scores(lambda photo, level=level: photo.regions_below(level / 255))
        for level in LEVELS
    }
    ours = {
        "ucm2 graph, fast": scores(partitioned),
        "ucm2 graph, expansion": scores(lambda photo: partitioned(photo, "expansion")),
        "ucm2 graph, square roots and lengths": scores(
            lambda photo: partitioned(photo, roots=True)
        ),
    }
    others = {
        'photograph, content="color"': scores(
            lambda photo: ep.segment(photo.pixels, content="color").labels
        ),
        "photograph, pixel graph, fast": scores(lambda photo: pixel_graph(photo, "fast", 1)),
        "quarter size, pixel graph, expansion": scores(
            lambda photo: pixel_graph(photo, "expansion", 0.25)
        ),
        "felzenszwalb (300, 0.8, 500)": scores(
            lambda photo: felzenszwalb(photo.pixels, 300, 0.8, 500)
        ),
    }
    header("method", *MEASURES)
    for name, values in (
        {f"threshold at {level}/255": values for level, values in curve.items()} | ours | others
    ).items():
        row(name, *values)

    figure, panels = plt.subplots(1, 3, figsize=(10, 3.3), layout="constrained")
    for k, (panel, measure) in enumerate(zip(panels, MEASURES, strict=True)):
        panel.plot(
            list(curve),
            [values[k] for values in curve.values()],
            "k.-",
            label="thresholding (CtoR)",
        )
        for colour, (name, values) in enumerate(ours.items()):
            panel.axhline(
                values[k], color=f"C{colour}", linestyle=("-", "--", ":")[colour], label=name
            )
        panel.set(
            xlabel="threshold, of 255", title=f"{measure}, {'lower' if k else 'higher'} is better"
        )
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(PLOT, dpi=90)


PARTS_WITH_DATA = {"experiment": experiment}
