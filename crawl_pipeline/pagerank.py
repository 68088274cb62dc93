"""PageRank over nodes numbered from 0. Dangling rank is spread evenly."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

DAMPING = 0.85
MAX_ERROR = 1e-6

Ids = NDArray[np.int32]
Ranks = NDArray[np.float64]


class Graph:
    """Repeated links count once, and a link from a node to itself not at all."""

    def __init__(self, nodes: int, sources: Ids, targets: Ids) -> None:
        other = sources != targets
        self.nodes = nodes
        self._links = coo_array((other[other], (targets[other], sources[other])), shape=(nodes, nodes)).tocsr()
        self.edges = int(self._links.nnz)
        self.inlinks = np.diff(self._links.indptr)
        self._share = DAMPING / np.maximum(np.bincount(self._links.indices, minlength=nodes), 1)

    def step(self, ranks: Ranks) -> Ranks:
        passed: Ranks = self._links @ (ranks * self._share)
        passed += (1 - passed.sum()) / max(self.nodes, 1)
        return passed


def error_bound(graph: Graph, ranks: Ranks) -> float:
    """The most by which ranks that sum to 1 can be off, in L1: each iteration shrinks the error by the damping."""
    return float(np.abs(graph.step(ranks) - ranks).sum()) / (1 - DAMPING)


def solve(graph: Graph) -> Ranks:
    ranks = np.full(graph.nodes, 1 / max(graph.nodes, 1))
    while True:
        before, ranks = ranks, graph.step(ranks)
        if np.abs(ranks - before).sum() <= MAX_ERROR * (1 - DAMPING):
            return ranks
