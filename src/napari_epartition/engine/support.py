"""How far a result can be trusted: an estimate of its match score, from its own regions."""

import numpy as np
from scipy.special import expit

from ..graph.learnt import Typical
from ..graph.patch import Patch
from ..models.constants import Constants, Signs
from ..runtime.arrays import Array

POOR = 0.58  # flags the most results under 0.4 before it flags more of those over 0.8


def signs_of(found: Patch, is_region: Array, typical: Typical) -> Signs:
    """``found`` has a node for each region. Small ones count less."""
    graph = found.graph
    sums = found.sums
    length = graph.node_sums(graph.lengths)
    outline = np.ones(graph.n_nodes)  # of a region that only the mask or the field's edge ends
    np.divide(graph.node_sums(graph.lengths * graph.weights), length, outline, where=length > 0)
    octaves = typical.octaves_of(sums)
    importance = np.minimum(2 ** (typical.ndim * octaves), 1) * is_region
    values = [outline, sums.mean(sums.clear), sums.mean(sums.foreground), np.abs(octaves)]
    return Signs(*np.average(values, 1, importance).tolist())


def support_from(signs: Signs, constants: Constants) -> float:
    return float(expit(constants.support_intercept + np.dot(constants.support_slopes, signs)))
