"""PageRank over nodes numbered from 0, by block Gauss-Seidel. Dangling rank is spread evenly.

A sweep updates the nodes in stages, and each stage already reads the new ranks of those before it. That saves
sweeps, as long as nodes that link to each other mostly lie in different stages. The blocks of one stage are
independent and run on threads; their bounds depend on the graph alone, so any number of threads gives the same bits.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

DAMPING = 0.85
MAX_ERROR = 1e-6
STAGES = 8
LINKS_PER_BLOCK = 2**18
# Extrapolation usually saves a third of the sweeps. It stops in the end, since only plain sweeps are sure to converge.
_EXTRAPOLATE_AFTER = range(3, 40, 3)

Links = NDArray[np.int64]
Ranks = NDArray[np.float64]


class Block(NamedTuple):
    nodes: slice
    inlinks: csr_array  # A row for each of those nodes, with a 1 in the column of each node that links to it.


class Graph:
    """The link graph, in four bytes a link. Repeated links count once, and self-links not at all."""

    def __init__(self, nodes: int, links: Links, threads: int = 1) -> None:
        """Each link is `target << 32 | source`. They are sorted in place."""
        links.sort()
        first_link = np.searchsorted(links, np.arange(nodes + 1) << 32)
        stage_bounds = [nodes * stage // STAGES for stage in range(STAGES + 1)]
        spans = [_split(first_link, start, stop) for start, stop in pairwise(stage_bounds)]
        lengths = [first_link[span.stop] - first_link[span.start] for stage in spans for span in stage]
        ones = np.ones(max(lengths, default=0))

        def build(span: slice) -> Block:
            return _block(span, links[first_link[span.start] : first_link[span.stop]], nodes, ones)

        with ThreadPoolExecutor(threads) as pool:
            self.stages = [list(pool.map(build, stage)) for stage in spans]
        self.blocks = [block for stage in self.stages for block in stage]
        self.nodes = nodes
        self.edges = sum(int(block.inlinks.nnz) for block in self.blocks)
        self.inlinks = np.zeros(nodes, np.int32)
        outlinks = np.zeros(nodes, np.int32)
        for block in self.blocks:
            self.inlinks[block.nodes] = np.diff(block.inlinks.indptr)
            np.add.at(outlinks, block.inlinks.indices, np.int32(1))
        # A node passes one share of its rank along each of its links, and spreads another evenly over all nodes.
        self.passes = DAMPING / np.maximum(outlinks, 1)
        self.spreads = np.where(outlinks > 0, 1 - DAMPING, 1)

    def votes(self, ranks: Ranks) -> tuple[Ranks, float]:
        """What each node gives to each of its targets, and what every node gets besides."""
        return ranks * self.passes, _dot(ranks, self.spreads) / max(self.nodes, 1)


def solve(graph: Graph, threads: int = 1) -> Ranks:
    """Ranks that sum to 1, within MAX_ERROR of the exact ones in L1."""
    ranks = np.ones(graph.nodes)
    change, change_before = np.empty_like(ranks), np.empty_like(ranks)
    with ThreadPoolExecutor(threads) as pool:
        for sweeps in count(1):
            # The residual is at most the distance that this sweep moved the ranks, so that distance bounds the error.
            if _sweep(graph, ranks, change, pool) <= ranks.sum() * MAX_ERROR * (1 - DAMPING):
                break
            if sweeps in _EXTRAPOLATE_AFTER:
                _extrapolate(ranks, change, change_before)
            change, change_before = change_before, change
    ranks /= ranks.sum()
    return ranks


def error_bound(graph: Graph, ranks: Ranks) -> float:
    """The most by which ranks that sum to 1 can be off, in L1: each iteration shrinks the error by the damping."""
    votes, baseline = graph.votes(ranks)
    changes = (block.inlinks @ votes + baseline - ranks[block.nodes] for block in graph.blocks)
    return sum(float(np.abs(change).sum()) for change in changes) / (1 - DAMPING)


def _sweep(graph: Graph, ranks: Ranks, change: Ranks, pool: ThreadPoolExecutor) -> float:
    """Update `ranks`, note in `change` how each one moved, and return the L1 distance."""
    votes, baseline = graph.votes(ranks)

    def update(block: Block) -> float:
        new = block.inlinks @ votes + baseline
        np.subtract(new, ranks[block.nodes], out=change[block.nodes])
        ranks[block.nodes] = new
        return float(np.abs(change[block.nodes]).sum())

    distance = 0.0
    for stage in graph.stages:
        distance += sum((pool.map if len(stage) > 1 else map)(update, stage))
        for nodes, _ in stage:
            np.multiply(ranks[nodes], graph.passes[nodes], out=votes[nodes])
    return distance


def _extrapolate(ranks: Ranks, change: Ranks, change_before: Ranks) -> None:
    """Jump to where the ranks would end up if their changes kept shrinking at the present rate."""
    slowdown = change_before - change
    ranks += change * (_dot(slowdown, change) / _dot(slowdown, slowdown))
    np.maximum(ranks, 0, out=ranks)


def _dot(left: Ranks, right: Ranks) -> float:
    """A dot product that avoids `@`, since BLAS adds in an order that depends on the number of threads."""
    return float(np.einsum("i,i", left, right))


def _split(first_link: Links, start: int, stop: int) -> list[slice]:
    """Cut a range of nodes into spans with about LINKS_PER_BLOCK links into each."""
    cuts = np.searchsorted(first_link, np.arange(first_link[start], first_link[stop], LINKS_PER_BLOCK)[1:])
    return [slice(*bounds) for bounds in pairwise(sorted({start, *cuts.tolist(), stop}))]


def _block(span: slice, links: Links, nodes: int, ones: Ranks) -> Block:
    kept = links.astype(np.int32) != links >> 32
    kept[1:] &= links[1:] != links[:-1]
    links = links[kept]
    row_starts = np.searchsorted(links, np.arange(span.start, span.stop + 1) << 32).astype(np.int32)
    inlinks = csr_array((ones[: len(links)], links.astype(np.int32), row_starts), shape=(span.stop - span.start, nodes))
    # SciPy may have copied the array of ones. Sharing one between all blocks saves eight bytes a link.
    inlinks.data = ones[: len(links)]
    return Block(span, inlinks)
