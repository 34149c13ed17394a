"""Triangulation of a Bayesian network: the elimination order for the cheapest exact inference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edalib.ml.networks import Network
from edalib.population import Array, Points
from edalib.problems import Problem
from edalib.spaces import Permutation
from edalib.support.checks import flag, instance
from edalib.support.kernels import jit, popcount

WORD = 64  # variables in each word of a set of bits


def triangulation(network: Network, *, simplicial: bool = True) -> Problem:
    """Search the orders in which a network's variables can be eliminated.

    Parameters
    ----------
    network
        The Bayesian network.
    simplicial
        Eliminate a variable at once, out of turn, when its neighbours are all adjacent, since it
        then needs no new edge.

    Returns
    -------
    Problem
        Minimise, over permutations, log2 of the total size of the maximal cliques' tables. A point
        decodes to the cliques, as tuples of names.
    """
    instance("triangulation", network, Network, "read_bif('alarm.bif')")
    weight = Weight(network, moral(network.parents), flag("simplicial", simplicial))
    space = Permutation(network.space.n)
    return Problem(weight, space, name="triangulation", vectorized=True, decode=weight.cliques)


def moral(parents: Array) -> Array:
    """The moral graph: each variable's parents are joined, and directions are dropped.

    Parameters
    ----------
    parents
        A Boolean matrix, indexed [child, parent].

    Returns
    -------
    ndarray
        The symmetric Boolean adjacency matrix.
    """
    families = (parents | np.eye(len(parents), dtype=bool)).astype(np.float32)
    return (families.T @ families > 0) & ~np.eye(len(parents), dtype=bool)


def min_fill(joined: Array) -> list[int]:
    """The min-fill heuristic: eliminate next the variable that needs the fewest new edges.

    Parameters
    ----------
    joined
        A symmetric adjacency matrix, such as `moral` returns.

    Returns
    -------
    list of int
        The elimination order. A tie goes to the lowest number.
    """
    neighbours = [set(np.flatnonzero(row).tolist()) for row in joined]

    def unjoined_pairs(v: int) -> int:
        return sum(len(neighbours[v] - neighbours[a] - {a}) for a in neighbours[v]) // 2

    new_edges = {v: unjoined_pairs(v) for v in range(len(joined))}
    order = []
    while new_edges:
        chosen = min(new_edges, key=new_edges.__getitem__)
        clique = neighbours[chosen]
        for a in clique:
            neighbours[a] = (neighbours[a] | clique) - {a, chosen}
        changed = clique
        if new_edges.pop(chosen):  # a new edge also counts for the neighbours of its ends
            changed = clique.union(*(neighbours[a] for a in clique))
        new_edges |= {v: unjoined_pairs(v) for v in changed}
        order.append(chosen)
    return order


@dataclass(frozen=True, eq=False)
class Weight:
    """The objective of `triangulation`. `joined` is the network's moral graph."""

    network: Network
    joined: Array
    simplicial: bool

    def __call__(self, orders: Points) -> Array:
        return np.log2(self._eliminated(orders)[0])

    def cliques(self, order: Array) -> list[tuple]:
        """The maximal cliques of the graph that this order triangulates."""
        _, words, maximal = self._eliminated(np.asarray(order)[None])
        cliques = np.unpackbits(words[maximal].view(np.uint8), axis=1, bitorder="little")
        return [tuple(self.network.names[v] for v in np.flatnonzero(row)) for row in cliques]

    @cached_property
    def _graph(self) -> Array:
        """Each variable with its neighbours, as (n, words) sets of bits."""
        n = len(self.joined)
        padded = np.pad(self.joined | np.eye(n, dtype=bool), ((0, 0), (0, -n % WORD)))
        return np.packbits(padded, axis=1, bitorder="little").view(np.uint64)

    def _eliminated(self, orders: Points) -> tuple[Array, Array, Array]:
        orders = np.ascontiguousarray(orders, np.int64)
        sizes = self.network.space.cardinalities
        if orders.shape[1] != len(sizes) or (np.sort(orders) != np.arange(len(sizes))).any():
            raise ValueError(f"an order must hold each of 0 to {len(sizes) - 1} once")
        return _eliminate(orders, self._graph, sizes, self.simplicial)


@jit
def _eliminate(
    orders: Points, initial: Array, sizes: Array, simplicial: bool
) -> tuple[Array, Array, Array]:
    """Eliminate the variables in each of `orders` (points, n), and total the cliques' tables.

    Row v of `initial` (n, words) is the set of v and its neighbours, and v has sizes[v] states.
    Returns the totals (points,) and, for the last order, each variable's clique as such a set, with
    the mask of those cliques that no other holds.
    """
    n, words = initial.shape
    totals = np.zeros(len(orders))
    graph = initial.copy()  # a row stops changing when its variable is eliminated
    maximal = np.zeros(n, np.bool_)
    members = np.empty((n, n), np.int32)  # of each clique, in the first counts[v] places
    counts = np.zeros(n, np.int64)
    turn = np.empty(n, np.int64)  # when each variable was eliminated; n if not yet
    stack = np.empty(n, np.int64)  # variables that may have become simplicial
    stacked = np.zeros(n, np.bool_)
    for k in range(len(orders)):
        for v in range(n):
            turn[v] = n
            maximal[v] = True
            stack[v] = v
            stacked[v] = simplicial
            for word in range(words):
                graph[v, word] = initial[v, word]
        top = n if simplicial else 0
        position = 0
        for step in range(n):
            # Choose v: a simplicial variable if there is one, or else the next of the order.
            v = -1
            while top and v < 0:
                top -= 1
                v = int(stack[top])
                stacked[v] = False
                if not _is_simplicial(graph, v):
                    v = -1
            adds_edges = v < 0
            while v < 0 or turn[v] < n:
                v = orders[k, position]
                position += 1
            turn[v] = step
            counts[v] = 0
            for word in range(words):
                bits = graph[v, word]
                while bits:
                    members[v, counts[v]] = word * WORD + _lowest(bits)
                    counts[v] += 1
                    bits &= bits - np.uint64(1)
            for i in range(counts[v]):
                a = members[v, i]
                if a == v:
                    continue
                # Join a to the other neighbours of v, and part it from v.
                for word in range(words):
                    graph[a, word] |= graph[v, word]
                graph[a, v // WORD] ^= np.uint64(1) << np.uint64(v % WORD)
                if simplicial and not stacked[a]:
                    stack[top] = a
                    stacked[a] = True
                    top += 1
            if simplicial and adds_edges:  # a new edge may complete a third variable's clique
                for u in range(n):
                    if turn[u] == n and not stacked[u] and _shared(graph, u, v) > 1:
                        stack[top] = u
                        stacked[u] = True
                        top += 1
        # Only the clique of the first neighbour to follow v can lie inside v's own.
        for v in range(n):
            first = v
            earliest = n
            for i in range(counts[v]):
                a = members[v, i]
                if a != v and turn[a] < earliest:
                    first = a
                    earliest = turn[a]
            maximal[first] &= counts[v] != counts[first] + 1
        for v in range(n):
            if maximal[v]:
                cells = 1.0
                for i in range(counts[v]):
                    cells *= sizes[members[v, i]]
                totals[k] += cells
    return totals, graph, maximal


@jit(inline="always")
def _is_simplicial(graph: Array, v: int) -> bool:
    """Whether the set of each neighbour of v, in `graph` (n, words), holds all of v's set."""
    words = graph.shape[1]
    for own in range(words):
        bits = graph[v, own]
        while bits:
            a = own * WORD + _lowest(bits)
            for word in range(words):
                if graph[v, word] & ~graph[a, word]:
                    return False
            bits &= bits - np.uint64(1)
    return True


@jit(inline="always")
def _shared(graph: Array, u: int, v: int) -> int:
    """The number of variables that are in the sets of both u and v."""
    count = 0
    for word in range(graph.shape[1]):
        count += popcount(graph[u, word] & graph[v, word])  # type: ignore[call-arg]
    return count


@jit(inline="always")
def _lowest(bits: np.uint64) -> int:
    """The position of the lowest one in a word."""
    return popcount(~bits & (bits - np.uint64(1)))  # type: ignore[call-arg]
