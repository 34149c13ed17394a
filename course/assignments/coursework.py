"""Each student's own instance of the three assignments.

Keep this file beside the notebook, and do not edit it: marking uses a fresh copy.
"""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd

from edalib import Binary, Problem, problems

Group = tuple[int, ...]

# The rows of UMDA in Tables 3 to 5 of González-Fernández and Soto (2012), arXiv:1209.5429v1.
PUBLISHED = pd.DataFrame(
    [
        ("sphere", 600.0, 81, 3823.2, 128.3),
        ("griewangk", 600.0, 111, 5224.4, 231.2),
        ("ackley", 30.0, 81, 4997.7, 88.0),
    ],
    columns=["function", "bound", "population", "mean_evaluations", "deviation"],
)


@dataclass(frozen=True)
class Heuristics:
    """An instance of assignment 1."""

    n: int  # the number of bits of each of the `problems`
    problems: dict[str, Problem]
    miniatures: dict[str, Problem]  # problems of the same kinds, small enough to enumerate
    budget: int
    seed: int


@dataclass(frozen=True)
class BlackBox:
    """An instance of assignment 2."""

    problem: Problem
    points: np.ndarray  # uniform random strings, one per row
    k: int  # the size of a trap in the study of scaling
    seed: int


@dataclass(frozen=True)
class Claims:
    """An instance of assignment 3."""

    manuscript: pd.DataFrame  # simulated claims
    reruns: pd.DataFrame  # simulated runs that test them
    row: pd.Series  # a row of `PUBLISHED`
    centre: float  # where the middle of the bounds is moved to
    seed: int


def instance(assignment: int, student: str) -> Heuristics | BlackBox | Claims:
    """A student's instance. Spaces and letter case in the identifier make no difference."""
    if not isinstance(student, str) or not student.strip():
        raise ValueError(f'give your identifier in quotes, as in "ab123", not {student!r}')
    identifier = "".join(student.split()).casefold()
    digest = sha256(f"{assignment} {identifier}".encode()).digest()
    rng = np.random.default_rng(int.from_bytes(digest))
    return {1: _heuristics, 2: _black_box, 3: _claims}[assignment](rng)


def marked_instance(assignment: int, student: str) -> Heuristics | BlackBox | Claims:
    """The instance that is marked. nbgrader runs a notebook in autograded/STUDENT/ASSIGNMENT."""
    folder = Path.cwd().parent
    return instance(assignment, folder.name if folder.parent.name == "autograded" else student)


def traps(groups: list[Group], key: np.ndarray) -> Problem:
    """A sum of traps, one on each group of bits, whose best string is `key`."""

    def total(points: np.ndarray) -> np.ndarray:
        values = np.zeros(len(points))
        for group in groups:
            matches = (points[:, group] == key[list(group)]).sum(axis=1)
            values += np.where(matches == len(group), len(group), len(group) - 1 - matches)
        return values

    n = len(key)
    return Problem(total, Binary(n), name="black box", maximize=True, vectorized=True, optimum=n)


def _between(rng: np.random.Generator, least: int, most: int) -> int:
    return int(rng.integers(least, most, endpoint=True))


def _seed(rng: np.random.Generator) -> int:
    return _between(rng, 0, 10**9)


def _heuristics(rng: np.random.Generator) -> Heuristics:
    def three_problems(n: int, threshold: int) -> dict[str, Problem]:
        return {
            "flip-flop": problems.flip_flop(n),
            "four peaks": problems.four_peaks(n, threshold),
            "knapsack": problems.knapsack(n, seed=_seed(rng)),
        }

    n = _between(rng, 24, 32)
    return Heuristics(
        n=n,
        problems=three_problems(n, threshold=_between(rng, 2, 4)),
        miniatures=three_problems(_between(rng, 10, 13), threshold=_between(rng, 1, 2)),
        budget=20 * _between(rng, 30, 40),
        seed=_seed(rng),
    )


def _black_box(rng: np.random.Generator) -> BlackBox:
    sizes = [3, 4, 5, *rng.integers(3, 5, _between(rng, 3, 4))]
    n = int(sum(sizes))
    groups = [tuple(bits) for bits in np.split(rng.permutation(n), np.cumsum(sizes)[:-1])]
    return BlackBox(
        problem=traps(groups, key=rng.integers(0, 2, n)),
        points=rng.integers(0, 2, (2000, n), dtype=np.uint8),
        k=_between(rng, 3, 4),
        seed=_seed(rng),
    )


def _claims(rng: np.random.Generator) -> Claims:
    claims, reruns = [], []
    for name in "ABCDEFGH":
        published = 10 * _between(rng, 200, 4000)
        tuned = name == "H"
        bias = 1.0 if tuned else rng.choice([0.75, 0.95, 1.0, 1.0, 1.05, 1.1, 1.3])
        spread = 0.04 if tuned else rng.choice([0.04, 0.08, 0.25])
        successes, failures = _between(rng, 8, 30), rng.choice([0, 0, 1, 6])
        needed = np.round(bias * published * rng.lognormal(0, spread, successes)).astype(int)
        claims.append((name, published, tuned))
        reruns += [(name, True, evaluations) for evaluations in needed]
        reruns += [(name, False, 5 * published)] * failures
    row = PUBLISHED.iloc[_between(rng, 0, len(PUBLISHED) - 1)]
    return Claims(
        manuscript=pd.DataFrame(claims, columns=["claim", "published", "tuned"]).set_index("claim"),
        reruns=pd.DataFrame(reruns, columns=["claim", "success", "evaluations"]),
        row=row,
        centre=float(row["bound"] * _between(rng, 30, 70) / 100),
        seed=_seed(rng),
    )
