"""Match scores with no settings, on images that were left out of training."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from scipy import ndimage, optimize, special
from skimage import transform

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.engine import solution, support
from napari_epartition.engine.frame_plan import FramePlan
from napari_epartition.runtime.arrays import Array
from napari_epartition.solver import alternation
from napari_epartition.solver.alternation import Partition
from napari_epartition.solver.edges import Graph, components

from .flaws import FLAWS, agreement
from .measures import area_ratios, match_score
from .report import header, row
from .sets import Case, cases, sets

MUCH_BETTER = 0.15
BAD = 0.4
GOOD = 0.8
FLAWED_IMAGES = 4  # of each set, evenly spread


class Run(NamedTuple):
    case: Case
    result: ep.Result
    score: float
    signs: support.Signs | None

    @property
    def is_poor(self) -> bool:
        return self.result.reports[0].is_poor


def _run(case: Case) -> Run:
    with mock.patch.object(solution, "support_from", wraps=support.support_from) as spy:
        result = case.segment()
    signs = spy.call_args.args[0] if spy.called else None
    return Run(case, result, case.score(result.labels), signs)


@cache
def runs(data: Path, name: str) -> list[Run]:
    return [_run(case) for case in cases(data, name)]


def all_runs(data: Path) -> list[Run]:
    return [run for name in sets(data) for run in runs(data, name)]


def table(data: Path) -> None:
    header("set", "images", "match score", "area ratio", "flagged")
    means = []
    for name, about in sets(data).items():
        found = runs(data, name)
        means.append(float(np.mean([run.score for run in found])))
        ratio = ""
        if about["kind"] == "objects":
            ratios = np.concatenate(
                [area_ratios(run.case.truth, run.result.labels) for run in found]
            )
            ratio = f"{np.median(ratios):.2f}"
        row(name, len(found), means[-1], ratio, sum(run.is_poor for run in found))
    row("mean", "", float(np.mean(means)), "", "")


def _edges_one_by_one(graph: Graph, _: object, partition: Partition, granularity: float) -> Array:
    """Each edge decided alone, at the partition's threshold."""
    last = partition.history[-1]
    level = alternation.threshold(last.mean_connect, last.mean_cut, granularity)
    return components(graph.n_nodes, graph.edges, (graph.weights < level) & (graph.edges[:, 0] > 0))


def parts(data: Path) -> None:
    """What the learnt weights and the edge partition add to the mean over the sets."""
    header("without", "match score")
    for name, patched in (
        ("learnt weights", mock.patch.object(FramePlan, "reweighed", lambda _, patch: patch)),
        ("partition", mock.patch.object(alternation, "regrain", _edges_one_by_one)),
    ):
        with patched:
            scores = [[_run(case).score for case in cases(data, one)] for one in sets(data)]
        row(name, float(np.mean([np.mean(one) for one in scores])))


def told(data: Path) -> None:
    """The 2D images that gain much from being told their content and their median size."""
    planes = [run for run in all_runs(data) if run.case.truth.ndim == 2]
    header("image", "with no settings", "told")
    gaining = 0
    for run in planes:
        if run.score > 1 - MUCH_BETTER:
            continue
        kind = run.case.about["kind"]
        content = "cells" if (kind, run.result.settings.content) == ("objects", "cells") else kind
        score = run.case.score(run.case.segment(content=content, size=run.case.true_size).labels)
        if score > run.score + MUCH_BETTER:
            gaining += 1
            row(run.case.name, run.score, score)
    print(f"\n{gaining} of {len(planes)} images: {gaining / len(planes):.1%}")


def flag(data: Path) -> None:
    """How well the flag marks poor results, and the constants that would fit these images."""
    found = all_runs(data)
    header("match score", "images", "flagged")
    for name, chosen in (
        (f"under {BAD}", [run for run in found if run.score < BAD]),
        (f"over {GOOD}", [run for run in found if run.score > GOOD]),
    ):
        row(name, len(chosen), sum(run.is_poor for run in chosen))
    signs = np.array([(1, *run.signs) for run in found if run.signs])
    scores = np.array([run.score for run in found if run.signs])
    fit = optimize.least_squares(
        lambda weights: special.expit(signs @ weights) - scores, np.zeros(signs.shape[1])
    )
    intercept, *slopes = fit.x.round(1).tolist()
    print(f"\nThe best fit has the intercept {intercept} and {support.Signs(*slopes)}")


def flaws(data: Path) -> None:
    """Labels of flawed images against those of the clean ones."""
    header("set", *FLAWS)
    for name in sets(data):
        found = runs(data, name)
        if found[0].case.is_map:
            continue
        chosen = found[:: -(-len(found) // FLAWED_IMAGES)]
        scores = [
            [agreement(r.case, r.result.labels, flaw) for flaw in FLAWS.values()] for r in chosen
        ]
        row(name, *np.mean(scores, 0))


def _resized(case: Case, factor: float) -> Case:
    shape = [round(side * factor) for side in case.truth.shape]
    image = transform.resize(
        case.image, shape, order=1, preserve_range=True, anti_aliasing=factor < 1
    )
    return replace(case, image=image.astype(np.float32))


def invariance(data: Path) -> None:
    """Labels are brought back to the original grid, and scored there."""
    changes: dict[str, Callable[[Case], Case]] = {
        "twice the size": lambda case: _resized(case, 2),
        "half the size": lambda case: _resized(case, 0.5),
        "flipped": lambda case: replace(case, image=np.flip(case.image, range(case.truth.ndim))),
        "gain and offset": lambda case: replace(case, image=case.image * 37.0 + 1000),
    }
    header("set", *changes)
    for name in sets(data):
        moves: dict[str, list[float]] = {change: [] for change in changes}
        for case in cases(data, name):
            plain = case.score(case.segment().labels)
            diameter = replace(case, about=case.about | {"spacing": ""}).true_size
            for change, apply in changes.items():
                other = apply(case)
                if 6 <= diameter * len(other.image) / len(case.image) <= 400:
                    labels = transform.resize(
                        other.segment().labels, case.truth.shape, order=0, anti_aliasing=False
                    )
                    moves[change].append(
                        case.score(np.flip(labels) if change == "flipped" else labels) - plain
                    )
        row(name, *(f"{np.mean(move):+.3f}" if move else "out of range" for move in moves.values()))


def areas() -> None:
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
            match_score(truth, labels),
            float(np.median(area_ratios(truth, labels))),
            float(found / true),
        )


def tiles(data: Path) -> None:
    """Tiled against whole, also contracted as a large image is. A region is on a seam if it spans
    tiles.
    """
    images = {name: cases(data, name)[:10] for name in sets(data)}
    template = images["isbi2012"][0]
    for name, make in (("nuclei", samples.nuclei), ("tissue", samples.tissue)):
        for shape in ((1301, 907), (101, 173, 149)):
            images[f"generated {name}, {len(shape)}D"] = [replace(template, image=make(shape)[0])]
    header(
        "set", "as is", "contracted", "on seams", "of them differ", "off seams", "of them differ"
    )
    for name, chosen in images.items():
        scores, counts = [], np.zeros((2, 2), int)
        for case in chosen:
            whole = case.segment().labels
            tile = 97 if whole.ndim == 2 else 47
            plain = case.segment(tile=tile).labels
            with mock.patch("napari_epartition.engine.joining.CONTRACTED_ABOVE", 0):
                tiled = case.segment(tile=tile).labels
            scores.append([match_score(whole, one) for one in (plain, tiled)])
            for label, box in enumerate(ndimage.find_objects(whole), 1):
                mine = whole == label
                twin = tiled == np.bincount(tiled[mine]).argmax()
                on_seam = any(part.start // tile != (part.stop - 1) // tile for part in box)
                counts[int(not on_seam)] += 1, (mine & twin).sum() <= 0.5 * (mine | twin).sum()
        row(name, *np.mean(scores, 0), *counts.ravel())


PARTS_WITH_DATA = {
    "table": table,
    "parts": parts,
    "told": told,
    "flag": flag,
    "flaws": flaws,
    "invariance": invariance,
    "tiles": tiles,
}
PARTS = {"areas": areas}
