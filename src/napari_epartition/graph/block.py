"""The graph of one block of a frame, as it is kept between building it and solving it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..runtime.arrays import Array
from ..solver.edges import Graph, Moments
from .patch import Patch, Sums
from .seams import Face, Side


class BlockGraph(NamedTuple):
    patch: Patch
    faces: dict[Side, Face]
    values: Array | None = None  # of the nodes, for the start of the expansion solver

    def to_arrays(self) -> dict[str, Any]:
        graph = self.patch.graph
        arrays = {
            "edges": graph.edges,
            "weights": graph.weights,
            "lengths": graph.lengths,
            "held": graph.held_connect,
            "seeds": self.patch.seeds,
            "sides": list(self.faces),
            **self.patch.sums._asdict(),
        }
        for number, face in enumerate(self.faces.values()):
            arrays |= {f"face{number}_{name}": part for name, part in face._asdict().items()}
        if self.values is not None:
            arrays["values"] = self.values
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> BlockGraph:
        sums = Sums._make(arrays[name] for name in Sums._fields)
        held = Moments(*arrays["held"].tolist())
        graph = Graph(len(sums.pixels), arrays["edges"], arrays["weights"], arrays["lengths"], held)
        faces = {}
        for number, side in enumerate(arrays["sides"].tolist()):
            faces[Side(*side)] = Face._make(arrays[f"face{number}_{name}"] for name in Face._fields)
        return cls(Patch(graph, sums, arrays["seeds"]), faces, arrays.get("values"))
