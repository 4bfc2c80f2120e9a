"""Match scores with no settings, beside the peers, on images that were left out of training."""

from __future__ import annotations

import csv
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import peers
import score
from scipy import ndimage
from skimage import segmentation, transform

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.runtime.arrays import Array
from napari_epartition.solver.edges import components

from .report import header, row

HELD_OUT = 4  # of a set that may be trained on, every fourth image is scored


def scored_cases(data: Path, name: str) -> list[score.Case]:
    cases = list(score.cases(data, name))
    return cases[::HELD_OUT] if cases[0].about["may_train"] == "yes" else cases


def segment(case: score.Case, **options: object) -> ep.Result:
    spacing = tuple(map(float, case.about["spacing"].split(","))) if case.about["spacing"] else None
    content = "boundaries" if case.about["appearance"] == "boundary-map" else None
    return ep.segment(case.image, spacing=spacing, content=content, **options)


def matched(case: score.Case, labels: Array) -> float:
    return score.match_score(case.truth, labels, ignore_zero=case.ignore_zero)


def tuned_peer(case: score.Case, recipe: str) -> Array:
    name, *settings = recipe.split()
    given = peers.bright(case.image, case.truth.ndim, case.about["appearance"])
    return getattr(peers, name)(
        given, **{k: float(v) for k, v in (setting.split("=") for setting in settings)}
    )


def thresholded(result: ep.Result, level: float) -> Array:
    """Without the graph: the parts of the boundary map below a level, flooded to their borders."""
    solution, boundary, inside = result.solved[0].solution, result.boundary, result.superpixels > 0
    cores = ndimage.label((boundary < level) & inside)[0]
    labels = segmentation.watershed(boundary, cores, mask=inside)
    cores[np.bincount(labels.ravel())[labels] < solution.speck] = 0
    return segmentation.watershed(boundary, cores, mask=inside)


def edges_thresholded(result: ep.Result) -> Array:
    """The same graph and clean-up, with each edge decided alone at the partition's threshold."""
    frame = result.solved[0]
    graph = frame.solution.patch.graph
    labels = components(
        graph.n_nodes,
        graph.edges,
        (graph.weights < result.reports[0].threshold) & (graph.edges[:, 0] > 0),
    )
    solution = replace(frame.solution, partition=replace(frame.solution.partition, labels=labels))
    return replace(result, solved=[frame._replace(solution=solution)]).with_granularity(0).labels


def table(data: Path) -> None:
    with (data / "baselines.csv").open(newline="") as file:
        recipes = {line["set"]: line["tuned_peer"] for line in csv.DictReader(file)}
    header(
        "set",
        "images",
        "ours",
        "tuned peer",
        "map below 0.5",
        "edges one by one",
        "area ratio",
        "flagged",
    )
    means = []
    for name, about in score.sets(data).items():
        scores, ratios, flagged = [], [], 0
        for case in scored_cases(data, name):
            result = segment(case)
            found = (
                result.labels,
                tuned_peer(case, recipes[name]),
                thresholded(result, 0.5),
                edges_thresholded(result),
            )
            scores.append([matched(case, labels) for labels in found])
            ratios += score.area_ratios(case.truth, result.labels).tolist()
            flagged += result.reports[0].is_poor
        means.append(np.mean(scores, 0))
        row(
            name,
            len(scores),
            *means[-1],
            f"{np.median(ratios):.2f}" if about["kind"] == "objects" else "",
            flagged,
        )
    row("mean", "", *np.mean(means, 0), "", "")


def _resized(case: score.Case, factor: float) -> score.Case:
    shape = [round(side * factor) for side in case.truth.shape]
    image = transform.resize(
        case.image, shape, order=1, preserve_range=True, anti_aliasing=factor < 1
    )
    return replace(case, image=image.astype(np.float32))


def invariance(data: Path) -> None:
    """Labels are brought back to the original grid, and scored there."""
    changes: dict[str, Callable[[score.Case], score.Case]] = {
        "twice the size": lambda case: _resized(case, 2),
        "half the size": lambda case: _resized(case, 0.5),
        "flipped": lambda case: replace(case, image=np.flip(case.image, range(case.truth.ndim))),
        "gain and offset": lambda case: replace(case, image=case.image * 37.0 + 1000),
    }
    header("set", *changes)
    for name in score.sets(data):
        moves: dict[str, list[float]] = {change: [] for change in changes}
        for case in scored_cases(data, name):
            plain, sizes = matched(case, segment(case).labels), np.bincount(case.truth.ravel())[1:]
            ndim = case.truth.ndim
            diameter = (np.median(sizes[sizes > 0]) * 2 * ndim / np.pi) ** (1 / ndim)
            for change, apply in changes.items():
                other = apply(case)
                if 6 <= diameter * len(other.image) / len(case.image) <= 400:
                    labels = transform.resize(
                        segment(other).labels, case.truth.shape, order=0, anti_aliasing=False
                    )
                    moves[change].append(
                        matched(case, np.flip(labels) if change == "flipped" else labels) - plain
                    )
        row(name, *(f"{np.mean(move):+.3f}" if move else "out of range" for move in moves.values()))


def areas(_: Path) -> None:
    """Blurred, noisy ellipses at every size."""
    rng = np.random.default_rng(0)
    header("diameter, pixels", "match score", "area ratio", "perimeter ratio")
    for diameter in (6, 8, 12, 25, 50, 100, 200, 400):
        pitch = int(1.8 * diameter)
        y, x = np.mgrid[: pitch * (side := max(4, 200 // diameter)), : pitch * side]
        cell = y // pitch * side + x // pitch
        dy, dx, long, bright = rng.uniform(
            (-0.1, -0.1, 0.85, 0.5), (0.1, 0.1, 1.2, 1), (side**2, 4)
        ).T[:, cell]
        inside = (
            np.hypot((y % pitch / pitch - 0.5 - dy) * long, (x % pitch / pitch - 0.5 - dx) / long)
            < diameter / 2 / pitch
        )
        light = ndimage.gaussian_filter(inside * bright, 0.4 + diameter / 60)
        truth, labels = (
            inside * (cell + 1),
            ep.segment(light + rng.normal(0, 0.04, light.shape)).labels,
        )
        found, true = (ep.measure(one)["perimeter_pixels"].median() for one in (labels, truth))
        row(
            diameter,
            score.match_score(truth, labels),
            float(np.median(score.area_ratios(truth, labels))),
            float(found / true),
        )


def tiles(data: Path) -> None:
    """Tiled against whole, also contracted as a large image is. A region is on a seam if it spans
    tiles.
    """
    images = {name: scored_cases(data, name)[:10] for name in score.sets(data)}
    template = images["isbi2012"][0]
    for name, make in (("nuclei", samples.nuclei), ("tissue", samples.tissue)):
        for shape in ((1301, 907), (101, 173, 149)):
            images[f"generated {name}, {len(shape)}D"] = [replace(template, image=make(shape)[0])]
    header(
        "set", "as is", "contracted", "on seams", "of them differ", "off seams", "of them differ"
    )
    for name, cases in images.items():
        scores, counts = [], np.zeros((2, 2), int)
        for case in cases:
            whole = segment(case).labels
            tile = 97 if whole.ndim == 2 else 47
            plain = segment(case, tile=tile).labels
            with mock.patch("napari_epartition.pipeline.tiles.CONTRACTED_ABOVE", 0):
                tiled = segment(case, tile=tile).labels
            scores.append([score.match_score(whole, one) for one in (plain, tiled)])
            for label, box in enumerate(ndimage.find_objects(whole), 1):
                mine = whole == label
                twin = tiled == np.bincount(tiled[mine]).argmax()
                on_seam = any(part.start // tile != (part.stop - 1) // tile for part in box)
                counts[int(not on_seam)] += 1, (mine & twin).sum() <= 0.5 * (mine | twin).sum()
        row(name, *np.mean(scores, 0), *counts.ravel())


PARTS = {"table": table, "invariance": invariance, "areas": areas, "tiles": tiles}
