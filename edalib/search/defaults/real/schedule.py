"""Relay's accounts: which variables are searched next, and by which kind of search.

Both are chosen by one rule: the next turn goes to whoever is furthest behind its share.
"""

from math import ceil, inf
from typing import NamedTuple, Self

import numpy as np

from edalib.population import Array, Population
from edalib.search.tolerances import negligible

# Each kind's share of the evaluations: usually, and while it is the last to have found a better
# value.
SHARES = {
    "descent": (0.2, 6.0),
    "explorer": (1.0, 2.0),
    "evolution": (1.0, 2.0),
}
OPENING_PER_VARIABLE = 200  # evaluations that the descents get ahead of their share
OPENING_FRACTION = 0.1  # of the budget, at most
RUGGED_CHARGE = 20  # the evaluations of a descent that gave up count so many times
PERSISTENT = 3  # one descent in so many is not cut short
EVOLUTION_FRACTION = 0.25  # of the budget, for one run; half as much while the descents lead
EVOLUTION_WAIT = 0.25  # the fraction of that run which is charged in advance
MIN_EVOLUTION = 400  # evaluations per variable, for one run
WHOLE_SHARE = 0.1  # of all the variables together, once they are split into groups
OPEN_BUDGET = 2000  # evaluations per variable that are planned for if there is no budget
TIE_TOLERANCE = 1e-6  # the relative difference up to which two runs have found the same value
MAX_PROBED_CELLS = 2000**2  # in the points of one gradient


class Tally(NamedTuple):
    """What one kind of search has done on one part."""

    runs: int = 0
    charged: int = 0  # evaluations


class Part(NamedTuple):
    """Variables that are searched together, and the runs on them so far."""

    variables: Array
    share: float  # of the budget
    separable: bool = False
    tallies: dict[str, Tally] = dict.fromkeys(("lines", *SHARES), Tally())
    evaluations: int = 0
    leader: str = ""  # the kind of the last run that found a better value
    repeats: int = 0  # later runs that found the same value

    def blocks(self, n: int) -> int:
        """How many blocks cover these variables, in a space of n."""
        return ceil(len(self.variables) / _block_size(n))

    def block(self, number: int, n: int) -> Array:
        """The variables for a probe that cannot take all: each block starts where the last ends."""
        size = _block_size(n)
        return np.sort(self.variables.take(number * size + np.arange(size), mode="wrap"))

    def next_kind(self, kinds: list[str], budget: float, left: float, n: int) -> str:
        """Which of these `kinds` runs next. The part has a `budget`, of which some is `left`."""
        size = len(self.variables)
        blocks = self.blocks(n)
        if "lines" in kinds and self.separable and self.tallies["lines"].runs < blocks:
            # Line searches are slow to leave a block, so descents visit all the blocks first.
            waiting = blocks > 1 and "descent" in kinds and self.tallies["descent"].runs < blocks
            return "descent" if waiting else "lines"
        length = self.evolution_length(budget, left)
        in_advance = {
            "descent": -min(OPENING_PER_VARIABLE * size, OPENING_FRACTION * budget),
            "evolution": EVOLUTION_WAIT * length if length >= MIN_EVOLUTION * size else inf,
        }

        def lead(kind: str) -> float:
            charged = self.tallies[kind].charged + in_advance.get(kind, 0)
            return charged / SHARES[kind][kind == self.leader]

        return min((kind for kind in SHARES if kind in kinds), key=lead)

    def persists(self) -> bool:
        """Whether the next descent runs to its end. On a molecule, its first moves show little."""
        return self.tallies["descent"].runs % PERSISTENT == PERSISTENT - 1

    def evolution_length(self, budget: float, left: float) -> float:
        """The evaluations for one run of differential evolution."""
        return min(EVOLUTION_FRACTION * budget / (2 if self.leader == "descent" else 1), left)

    def charged(self, kind: str, evaluations: int, rugged: bool) -> Self:
        """The part after one more run of this kind."""
        runs, charged = self.tallies[kind]
        tally = Tally(runs + 1, charged + evaluations * (RUGGED_CHARGE if rugged else 1))
        tallies = self.tallies | {kind: tally}
        return self._replace(tallies=tallies, evaluations=self.evaluations + evaluations)


class Accounts(NamedTuple):
    """What the runs that have ended add up to."""

    parts: tuple[Part, ...]  # all the variables, and then their groups if they have any
    best: Population | None
    first_value: float  # gives a scale to the tolerance for ties
    evaluations: int
    grouped: bool  # whether the search for groups is over

    @property
    def best_value(self) -> float:
        """The value of `best`."""
        return self.best.walled().item() if self.best else inf

    def planned(self, budget: float) -> float:
        """The budget to plan for. Without one, or beyond it, that is as much again as is spent."""
        if self.evaluations < budget < inf:
            return budget
        least = OPEN_BUDGET * len(self.parts[0].variables) if budget == inf else 0
        return max(2 * self.evaluations, least)

    def next_part(self) -> int:
        """The number of the part that is searched next. One whose best value recurs gets less."""
        leads = [part.evaluations * (1 + part.repeats) / part.share for part in self.parts]
        return leads.index(min(leads))

    def judged(self, part: Part, kind: str, value: float) -> Part:
        """The part with the credit for a run of this kind, which reached this value."""
        tolerance = negligible(TIE_TOLERANCE, value, self.first_value)
        if value < self.best_value - tolerance:
            return part._replace(leader=kind, repeats=0)
        return part._replace(repeats=part.repeats + (value <= self.best_value + tolerance))

    def with_groups(self, groups: list[Array], evaluations: int) -> Self:
        """The accounts with a part for each additive group, and one for all the lone variables."""
        whole = self.parts[0]
        parts = []
        if len(groups) > 1:
            whole = whole._replace(share=WHOLE_SHARE, evaluations=whole.evaluations + evaluations)
            share = (1 - WHOLE_SHARE) / sum(map(len, groups))
            if lone := [group for group in groups if len(group) == 1]:
                parts.append(Part(np.concatenate(lone), share * len(lone), separable=True))
            parts += [Part(group, share * len(group)) for group in groups if len(group) > 1]
        spent = self.evaluations + evaluations
        return self._replace(parts=(whole, *parts), evaluations=spent, grouped=True)


def _block_size(n: int) -> int:
    """The most variables, in a space of n, for which the points of a gradient fit in memory."""
    return max(1, MAX_PROBED_CELLS // n)
