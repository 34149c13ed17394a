"""A duel counts wins and measures a speed-up that is known by construction."""

import numpy as np
import pandas as pd
import pytest

from edalib.problems import sphere
from edalib.study.book.duels import CHECKPOINTS, SOLVED, Duel, checkpoints, progress

BUDGET = 4096


def runs(algorithm, problem, pace, floor=0.0):
    """Three runs whose cost after k evaluations is 1 / (pace k), and never below the floor."""
    counts = np.arange(1, BUDGET + 1)
    row = checkpoints(counts, np.maximum(1 / (pace * counts), floor), BUDGET)
    return [{"algorithm": algorithm, "problem": problem, "run": run} | row for run in range(3)]


def test_a_side_that_is_four_times_as_fast_wins_with_that_speed_up():
    rows = [*runs("a", "p", 4), *runs("b", "p", 1), *runs("a", "q", 4), *runs("b", "q", 1)]
    duel = Duel.of(pd.DataFrame(rows), "a", "b")
    assert duel.count("win") == 2
    assert duel.speed_up == pytest.approx((4, 4, 4))
    assert Duel.of(pd.DataFrame(rows), "b", "a").speed_up.estimate == pytest.approx(1 / 4)


def test_equal_final_costs_tie_and_the_interval_covers_the_problems():
    rows = [*runs("a", "p", 2, 1 / 64), *runs("b", "p", 1, 1 / 64)]
    rows += [*runs("a", "q", 1), *runs("b", "q", 2)]
    duel = Duel.of(pd.DataFrame(rows), "a", "b")
    assert duel.problems["outcome"].tolist() == ["tie", "loss"]
    assert duel.speed_up == pytest.approx((1, 1 / 2, 2))
    assert duel.winning.estimate == 0


def test_a_side_that_is_never_feasible_loses():
    never = {"algorithm": "b", "problem": "p", "run": 0} | checkpoints([], [], BUDGET)
    duel = Duel.of(pd.DataFrame([*runs("a", "p", 1), never]), "a", "b")
    assert duel.count("win") == 1
    assert duel.speed_up.estimate == pytest.approx(2 * BUDGET)


def test_progress_is_the_error_and_ends_once_solved():
    table = progress(["CMA-ES"], {"sphere": sphere(3)}, 2, per_variable=1000, workers=1)
    assert (table["budget"] == 3000).all()
    assert (table["evaluations"] < 3000).all()
    assert (table[CHECKPOINTS[-1]] == SOLVED).all()
    assert (table[CHECKPOINTS[12]] > SOLVED).all()
