"""Corrections by a simulated user who knows the true labels."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import ndimage, sparse

import napari_epartition as ep
from napari_epartition.runtime.arrays import Array

from .report import header, row
from .sets import Case, cases, sets

EVERY = 10**9


def overlaps(labels: Array, truth: Array) -> Array:
    return sparse.coo_array((np.ones(labels.size), (labels.ravel(), truth.ravel()))).toarray()


def wrong_decisions(case: Case, result: ep.Result) -> list[bool]:
    """For each decision in the queue: whether its sides' majority true labels disagree with it.

    A doubted split's sides are the parts that making it would give. Decisions with a side that is
    mostly not annotated are left out.
    """

    def majority(side: Array) -> int | None:
        counts = np.bincount(case.truth[side], minlength=2)
        if not case.ignore_zero:
            return int(counts.argmax())
        return int(counts[1:].argmax()) + 1 if counts[0] <= counts.sum() / 2 else None

    wrong = []
    for p, q in result.doubts(EVERY):
        joined = result.labels[p] == result.labels[q]
        labels = result.split(p, q).labels if joined else result.labels
        first, second = majority(labels == labels[p]), majority(labels == labels[q])
        if first is not None and second is not None:
            wrong.append((first == second) != joined)
    return wrong


def queue(data: Path) -> None:
    header("set", "decisions", "wrong", "share of those in the first tenth")
    totals = np.zeros(3, int)
    for name, about in sets(data).items():
        if about["ndim"] == "2":
            queues = [wrong_decisions(case, case.segment()) for case in cases(data, name)]
            counts = np.sum([(len(q), sum(q), sum(q[: -(-len(q) // 10)])) for q in queues], 0)
            totals += counts
            row(name, *counts[:2], f"{counts[2] / counts[1]:.0%}" if counts[1] else "")
    row("all", *totals[:2], f"{totals[2] / totals[1]:.0%}")


def deepest(mask: Array) -> tuple[int, ...]:
    return np.unravel_index(ndimage.distance_transform_edt(mask).argmax(), mask.shape)


def best_correction(case: Case, result: ep.Result, tried: set[tuple]) -> ep.Result:
    """Merge two regions that lie in one cell, or split one that holds most of two: the largest
    first.
    """
    labels, truth = result.labels, case.truth
    table = overlaps(labels, truth)
    table[:, 0] = table[0] = 0
    cell_of, region_of = table.argmax(1), table.argmax(0)
    jobs = [
        (min(table[a, cell_of[a]], table[b, cell_of[b]]), "merge", a, cell_of[a], b, cell_of[b])
        for a, b in result.neighbours()[["label", "neighbour"]].to_numpy()
        if cell_of[a] == cell_of[b] > 0
    ]
    jobs += [
        (table[r, cell], "split", r, cell, r, cell_of[r])
        for cell, r in enumerate(region_of)
        if r and cell_of[r] != cell
    ]
    for _, kind, *job in sorted(jobs, reverse=True):
        if (kind, *job) not in tried:
            tried.add((kind, *job))
            p, q = (
                deepest((labels == region) & (truth == cell)) for region, cell in (job[:2], job[2:])
            )
            with suppress(ValueError):
                return getattr(result, kind)(p, q)
    return result


def repair(data: Path) -> None:
    errors = []
    for case in cases(data, "isbi2012"):
        results, tried = [case.segment()], set()
        for _ in range(20):
            results.append(best_correction(case, results[-1], tried))
        seeds = [deepest(case.truth == cell) for cell in np.unique(case.truth)[1:]]
        seeded = [case.segment(seeds=seeds, one_per_seed=exactly) for exactly in (False, True)]
        errors.append([1 - case.score(one.labels) for one in (results[0], results[-1], *seeded)])
    header(
        "error on isbi2012", "after 20 corrections", "with a seed in each cell", "and one_per_seed"
    )
    row(*np.mean(errors, 0))


PARTS_WITH_DATA = {"queue": queue, "repair": repair}
