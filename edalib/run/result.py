"""The result of a run."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property, partial
from math import inf, isnan, nan
from typing import TYPE_CHECKING, Any

import numpy as np

from edalib.population import Population
from edalib.population.archive import Archive
from edalib.problems.constraints import as_reported
from edalib.run.ledger import Ledger
from edalib.run.table.columns import default_names
from edalib.run.table.display import as_html, as_text
from edalib.run.table.log import Snapshot
from edalib.run.table.optima import distinct_optima, noisy_optima
from edalib.search.base import State
from edalib.spaces import Space
from edalib.support.checks import check_fraction, whole

if TYPE_CHECKING:
    import pandas as pd


class _Later(partial):
    """A call that gives a field's value."""


class _LazyField:
    """A field that may be given as `_Later`, and is then computed when it is first read."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, result: "Result | None", owner: type) -> Any:
        if result is None:
            return self
        if type(value := vars(result)[self._name]) is _Later:
            value = vars(result)[self._name] = value()
        return value

    def __set__(self, result: "Result", value: Any) -> None:
        vars(result)[self._name] = value


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of a run, or its state so far.

    Attributes
    ----------
    x, fun
        The best point evaluated and its value; None and NaN before any evaluation. With several
        objectives, the non-dominated points and their values, one row for each. With
        ``noisy=True``, the search's recommendation and the mean of fresh evaluations there.
    fun_error
        With ``noisy=True``, the standard error of `fun`, and otherwise None. It is NaN until the
        fresh evaluations are in, and `fun` is then a rough figure from the search's own.
    nfev
        The number of points evaluated.
    nit
        The number of whole generations after the first population.
    success
        Whether the target was reached or, with no target, whether the run ended with a feasible
        point whose value is neither NaN nor infinitely bad.
    violation
        By how much `x` breaks the constraints. It is above 0 only if no point was feasible.
    message
        Why the run ended.
    nfev_to_target
        The number of the first evaluation that reached the target, or None.
    seed
        The seed, which was drawn at random if you gave none. Pass it to repeat the run.
    model, population
        Those of the last whole generation. The population's values are negated if maximising.
    work
        The work of the problem's own moves, in the problem's units. None of it is in `nfev`.
    failures
        The number of evaluations that failed, with ``on_error="worst"`` or a `timeout`.
    replayed
        How many of `nfev` were read from the journal.
    """

    x: Any
    fun: Any
    nfev: int
    nit: int
    success: bool
    message: str
    nfev_to_target: int | None
    seed: int
    violation: float
    model: Any
    population: Population | None
    work: int
    # The run goes on appending to the log, so a result keeps its own end and last row.
    _log: "tuple[array[float], int, tuple[float, ...]]"
    _witnesses: list[Population]
    _evaluations: Snapshot
    failures: int = 0
    replayed: int = 0
    fun_error: Any = None

    def keys(self) -> list[str]:
        """The names of the attributes, which as in SciPy also work as keys: ``result["x"]``."""
        return [own.name for own in fields(self) if not own.name.startswith("_")]

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def _with(self, **changes: Any) -> "Result":
        """As `dataclasses.replace`, but without reading the fields that are lazy."""
        return Result(**{own.name: vars(self)[own.name] for own in fields(self)} | changes)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)

    @cached_property
    def evaluations(self) -> "pd.DataFrame":
        """One row per evaluation, and one column per variable, objective and other output.

        There are also `nfev`, `violation` and `error`, which says why an evaluation failed. A run
        keeps at most 50 MB of evaluations. Beyond that, use a journal and `read_journal`.
        """
        return self._evaluations.table()

    @property
    def objective_names(self) -> tuple[str, ...]:
        """The names that `objectives` gave, if it gave any."""
        return self._evaluations.log.objective_names

    def optima(self, count: int = 5, apart: float = 0.1) -> "pd.DataFrame":
        """Good feasible points that lie apart: the best of each region that the run has seen.

        A point is listed if no better one was evaluated near it. It is a local optimum only if the
        search has converged there. With ``noisy=True`` the first row is the recommendation, and
        each other row has the mean value of the nearest evaluations, in place of its lucky own.

        Parameters
        ----------
        count
            The greatest number of points.
        apart
            The distance beyond which points are not near: a fraction of the range of any number,
            or the fraction of bits, labels or items that differ.

        Returns
        -------
        DataFrame
            Rows of `evaluations`, the best first.
        """
        check_fraction("apart", apart, zero=True)
        snapshot = self._evaluations
        wanted = snapshot.population, snapshot.log.space, whole("count", count), apart
        if self.fun_error is None:
            return snapshot.table(np.array(distinct_optima(*wanted), int))
        estimated = np.ndim(self.fun) == 0 and not isnan(self.fun_error)
        estimate = snapshot.log.sign * self.fun if estimated else None
        return snapshot.table(*noisy_optima(*wanted, estimate))

    @cached_property
    def history(self) -> "pd.DataFrame":
        """One row per generation: `nit`, `nfev` and the best feasible value so far, `fun`.

        With several objectives the best of each is in `fun_0`, `fun_1` and so on.
        """
        import pandas as pd

        log, end, unfinished = self._log
        m = np.shape(self.fun)[-1] if np.ndim(self.fun) else 1
        nfev, *bests = np.append(log[:end], unfinished).reshape(-1, 1 + m).T
        counts = {"nit": np.arange(len(nfev)), "nfev": nfev.astype(int)}
        return pd.DataFrame(counts | dict(zip(default_names(m), bests)))


for _name in "x", "fun":
    setattr(Result, _name, _LazyField(_name))


def summarise(
    ledger: Ledger, space: Space, state: State | None, message: str, failed: bool, **known: Any
) -> Result:
    """The result that a run's accounts amount to. `message` is empty while it goes on."""
    # A front may be large, and a callback that never looks at it should not pay for it.
    archive = None if message else ledger.archive()
    best = None if archive else ledger.best()
    objectives = len(ledger.costs)
    flaw = _flaw(ledger) if best or archive else ""
    if isnan(ledger.target):
        success = bool(message and best) and not flaw and not failed
    else:
        success = ledger.nfev_to_target is not None
    message = message or "the run has not ended"
    if flaw:
        message = f"{flaw}, and {message}"

    x: Any = None
    fun: Any = nan if objectives == 1 else np.empty((0, objectives))
    if archive:
        x = _Later(_front_points, archive, space)
        fun = _Later(_front_values, archive, ledger.sign)
    elif best is not None:
        x = space.decode(best.points)
        fun = ledger.sign * best.values
        if objectives == 1:
            x = x[0]
            fun = fun.item()
    errors = ledger.errors()
    if errors is not None and objectives == 1:
        errors = errors.item()

    log = ledger.log
    row_length = 1 + objectives
    logged_evaluations = log[-row_length] if log else 0
    unfinished = ledger.row() if ledger.nfev > logged_evaluations else ()
    return Result(
        x=x,
        fun=fun,
        nfev=ledger.nfev,
        nit=max(0, len(log) // row_length - 1),
        success=success,
        message=message,
        nfev_to_target=ledger.nfev_to_target,
        violation=_violation(ledger),
        fun_error=errors,
        model=state.model if state else None,
        population=state.population if state else None,
        _log=(log, len(log), unfinished),
        _witnesses=ledger.witnesses(best),
        **known,
    )


def _front_points(archive: Archive, space: Space) -> Any:
    return space.decode(archive.front().points)


def _front_values(archive: Archive, sign: Any) -> Any:
    return sign * archive.front().values


def _only_nan(ledger: Ledger) -> bool:
    """Whether neither a value nor a violation sets any point apart."""
    return isnan(ledger.costs[0]) and ledger.violation in (0, inf)


def _violation(ledger: Ledger) -> float:
    if _only_nan(ledger):
        return nan
    return float(as_reported(ledger.violation))


def _flaw(ledger: Ledger) -> str:
    """Why the best point is no solution, or nothing if it is one."""
    if _only_nan(ledger):
        return "every value was NaN"
    if ledger.violation:
        return "no feasible point was found"
    if inf in ledger.costs:
        return "no value was finite"
    return ""
