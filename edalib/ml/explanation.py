"""The most probable states of some variables of a Bayesian network, with the others summed out."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from edalib.checks import fits, instance
from edalib.ml.elimination import min_fill, moral
from edalib.ml.networks import Network
from edalib.models.structure import as_graph
from edalib.population import Array, Points
from edalib.problems import Problem
from edalib.spaces import Categorical

CHUNK = 2**22  # cells in the largest table of one pass, over all its points


def abduction(
    network: Network, explain: Iterable[Hashable], evidence: Mapping[Hashable, Any] | None = None
) -> Problem:
    """States of the variables to `explain`, scored by their exact log probability given `evidence`.

    A point holds the states' numbers, and decodes to a dict of names and states.
    """
    instance("abduction", network, Network, "read_bif('alarm.bif')")
    evidence = {} if evidence is None else dict(evidence)
    chosen, seen = network.index(explain), network.index(evidence)
    if not chosen or len({*chosen, *seen}) < len(chosen) + len(seen):
        raise ValueError("explain must list at least one variable, each once and none observed")
    known = {i: network.code(i, state) for i, state in zip(seen, evidence.values())}
    total = Posterior(network, [], known)(np.zeros((1, 0), int))[0]
    if total == -np.inf:
        raise ValueError(f"the network gives the evidence {evidence} no chance: check its states")
    function = Posterior(network, chosen, known, total)
    space = Categorical.each(network.space.cardinalities[chosen])
    problem = Problem(function, space, name="abduction", maximize=True, vectorized=True)
    return replace(problem, decode=function.states)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Variable elimination, on tables whose first axis runs over the points."""

    network: Network
    chosen: list[int]
    known: dict[int, int]
    log_evidence: float = 0.0

    def __call__(self, points: Points) -> Array:
        size = max(1, CHUNK // self._plan[2])
        chunks = [self._log_joint(points[i : i + size]) for i in range(0, len(points), size)]
        return np.concatenate(chunks) - self.log_evidence

    def states(self, point: Array) -> dict[Hashable, Any]:
        names, labels = self.network.names, self.network.space.labels
        return {names[i]: labels[i][code] for i, code in zip(self.chosen, point, strict=True)}

    @cached_property
    def _plan(self) -> tuple[list[int], list[int], int]:
        """The variables that matter, the order in which to sum, and the largest table's size."""
        parents, given = self.network.parents, {*self.chosen, *self.known}
        graph = as_graph(parents)  # any variable that is no ancestor of a given one sums to 1
        relevant = sorted(given.union(*(nx.ancestors(graph, i) for i in given)))
        hidden = np.setdiff1d(relevant, list(given)).astype(int)
        joined = moral(parents & np.isin(range(len(parents)), relevant)[:, None])
        order, largest = hidden[min_fill(joined[hidden][:, hidden])].tolist(), 1
        left = np.isin(range(len(parents)), hidden)
        for v in order:
            sizes = self.network.space.cardinalities[joined[v] & left]
            largest = max(largest, sizes.prod(dtype=float))
            joined |= np.outer(joined[v], joined[v])
            left[v] = False
        fits("a table of the summation and its copies", int(largest), 4, "explain more variables")
        return relevant, order, int(largest)

    def _log_joint(self, points: Points) -> Array:
        (relevant, order, _), network = self._plan, self.network
        codes = {i: [code] for i, code in self.known.items()} | dict(zip(self.chosen, points.T))
        factors, logs = [], np.zeros(len(points))

        def keep(table: Array, scope: list[int]) -> None:
            """Scaled to a peak of 1, so that a long product cannot underflow."""
            peak = table.max(axis=tuple(range(1, table.ndim)), keepdims=True)
            logs[:] += np.log(peak, where=peak > 0, out=np.full(peak.shape, -np.inf)).ravel()
            if scope:
                factors.append((table / np.where(peak > 0, peak, 1), scope))

        for i in relevant:
            family = [*np.flatnonzero(network.parents[i]).tolist(), i]
            table = network.tables[i].reshape(1, *network.space.cardinalities[family])
            fixed = [k + 1 for k, v in enumerate(family) if v in codes]
            table = np.moveaxis(table, fixed, range(1, len(fixed) + 1))
            rows = [0], *(codes[v] for v in family if v in codes)
            keep(table[rows], [v for v in family if v not in codes])
        for v in order:
            touched = [factor for factor in factors if v in factor[1]]
            factors[:] = [factor for factor in factors if v not in factor[1]]
            scope = sorted({u for _, own in touched for u in own}, key=order.index)
            product = np.ones(())
            for table, own in touched:
                axes = [1 + scope.index(u) for u in own]
                table = table.reshape(*table.shape, *[1] * (len(scope) - len(own)))
                product = product * np.moveaxis(table, range(1, len(own) + 1), axes)
            keep(product.sum(axis=1), scope[1:])
        return logs
