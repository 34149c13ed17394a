"""The progress of nevergrad's NgIohTuned with 50 evaluations per variable, for the book."""

import json

import numpy as np
import pandas as pd
from timing import HERE, from_peer

from edalib.study.book.duels import SOLVED, checkpoints
from edalib.study.book.suites.cec import FUNCTIONS

BUDGET = 50  # evaluations per variable
RUNS = 3
PROBLEMS = [("BBOB", function, 5) for function in range(1, 25)]
PROBLEMS += [("CEC 2017", function, 10) for function in FUNCTIONS[2017]]


def rows():
    jobs = [(*problem, BUDGET * problem[2], run + 1) for problem in PROBLEMS for run in range(RUNS)]
    results = from_peer("nevergrad", "ngioh.py", json.dumps(jobs))
    for (suite, function, n, budget, seed), errors in zip(jobs, results):
        best = np.minimum.accumulate(errors).clip(min=SOLVED)
        row = {"algorithm": "NgIohTuned", "problem": f"{suite} f{function}-{n}", "run": seed - 1}
        yield row | checkpoints(1 + np.arange(len(best)), best, budget)


if __name__ == "__main__":
    pd.DataFrame(rows()).to_csv(HERE / "results" / "real_small_budgets.csv", index=False)
