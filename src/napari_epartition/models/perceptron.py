"""A network with one hidden layer, which turns a few features into a probability."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..runtime.arrays import Array
from ..runtime.threads import in_threads

AT_ONCE = 8192  # cases


class Perceptron(NamedTuple):
    hidden_weights: Array  # (feature, unit)
    hidden_biases: Array
    output_weights: Array
    output_bias: Array

    def __call__(self, features: Array) -> Array:
        """For each row of (case, feature)."""
        parts = np.split(features, range(AT_ONCE, len(features), AT_ONCE))
        return np.concatenate(in_threads("Weighing the borders", self._chances, parts))

    def _chances(self, features: Array) -> Array:
        # Not BLAS, whose sums depend on the number of its threads.
        hidden = np.einsum("cf,fu->cu", features, self.hidden_weights) + self.hidden_biases
        return expit(np.einsum("cu,u->c", hidden.clip(0), self.output_weights) + self.output_bias)
