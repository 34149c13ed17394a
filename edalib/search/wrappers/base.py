"""The protocol by which wrappers compose: inner state, migrants and a growing population."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

from edalib.population import Population, Rng
from edalib.search.base import Search, State
from edalib.search.operators.initialization import size_for
from edalib.support.checks import MAX_CELLS, instance
from edalib.task import Task


@dataclass(frozen=True, eq=False)
class Wrapper:
    """A search that holds another, whose state it keeps in `State.inner`.

    A subclass defines `start` and `step`, and makes its states with `holding`. Migrants and a
    larger population are then passed on to the inner search, through any number of wrappers.

    Parameters
    ----------
    search
        The inner search.
    """

    search: Search

    def __post_init__(self) -> None:
        instance(type(self).__name__, self.search, Search, "algorithms.umdac()")

    def holding(self, task: Task, inner: State, memory: Any = None) -> State:
        """The wrapper's state, which shows the inner population, model and reason to stop."""
        shown = inner.population, inner.model
        return State(task, *shown, memory, inner.stopped, inner, inner.recommended)

    def receive(self, state: State, migrants: Population, rng: Rng) -> State:
        """The state after the inner search has taken these migrants in."""
        inner = receive(self.search, inner_of(state), migrants, rng)
        return self.holding(state.task, inner, state.memory)

    def grown(self, state: State, factor: float) -> Self:
        """This wrapper around a search whose population is `factor` times as large."""
        return replace(self, search=grown(self.search, inner_of(state), factor))

    def check_receives(self) -> None:
        """Refuse if migrants could not reach a population."""
        check_receives(self.search)

    def check_grows(self) -> None:
        """Refuse if there is no population to grow."""
        check_grows(self.search)


class TakesNoMigrants:
    """Marks a search that does not breed from its population, where migrants would be lost."""

    def check_receives(self) -> NoReturn:
        """Refuse to be an island that gets migrants."""
        raise ValueError(
            f"{type(self).__name__} cannot take migrants: put another search on this island, "
            "or pass migrants=0"
        )


def inner_of(state: State) -> State:
    """The inner state of a wrapper's state."""
    assert state.inner is not None
    return state.inner


def check_receives(search: Search) -> None:
    """Refuse, by name, a search that cannot take migrants."""
    if hasattr(search, "check_receives"):
        search.check_receives()


def receive(search: Search, state: State, migrants: Population, rng: Rng) -> State:
    """The state with migrants: by the search's own `receive`, or in place of its worst."""
    if hasattr(search, "receive"):
        return search.receive(state, migrants, rng)
    return with_migrants(state, migrants)


def with_migrants(state: State, migrants: Population) -> State:
    """The state with migrants in place of its worst individuals. A stopped search goes on."""
    natives = state.population
    migrants = migrants[: len(natives)]
    worst = natives.order()[len(natives) - len(migrants) :]
    # A migrant that lacks this population's columns, such as step sizes, inherits them.
    migrants = replace(migrants, extras={**natives[worst].extras, **migrants.extras})
    return replace(state, population=natives.replacing(worst, migrants), stopped="")


def check_grows(search: Search) -> None:
    """Refuse, by name, a search that has no population to grow."""
    if hasattr(search, "check_grows"):
        search.check_grows()
    elif not hasattr(search, "population"):
        raise ValueError(f"{type(search).__name__} has no population to grow: set growth=1")


def grown(search: Any, state: State, factor: float) -> Search:
    """The search with `factor` times the population, unless that would take too much memory."""
    if hasattr(search, "grown"):
        return search.grown(state, factor)
    space = state.task.space
    # Some searches keep fewer individuals than they start with, and some choose their own size.
    size = size_for(space, search.population or len(state.population), least=1)
    if 10 * factor * size * space.n >= MAX_CELLS:
        return search
    return replace(search, population=round(factor * size))
