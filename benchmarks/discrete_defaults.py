"""Own time per evaluation of the defaults for bits and permutations, beside version 0.3.0's."""

import json

import numpy as np
from peers.discrete_default_time import least_of_two
from threadpoolctl import threadpool_limits
from timing import from_peer, report

ROUNDS = 3
# Kind, problem, variables, budget. The last three on bits are sums of small tables.
CASES = [
    ("bits", "OneMaxRuggedness3", 100, 20_000),
    ("bits", "LeadingOnesEpistasis", 100, 20_000),
    ("bits", "LeadingOnesRuggedness3", 100, 10_000),
    ("bits", "LABS", 64, 10_000),
    ("bits", "LABS", 64, 50_000),
    ("bits", "IsingTorus", 100, 20_000),
    ("bits", "ConcatenatedTrap", 100, 20_000),
    ("bits", "NKLandscapes", 100, 20_000),
    ("permutations", "tour", 40, 12_000),
    ("permutations", "tardiness", 40, 12_000),
    ("permutations", "two machines", 40, 12_000),
    ("permutations", "tour", 100, 30_000),
    ("permutations", "tardiness", 100, 30_000),
]


def rows():
    # The versions take turns, so that a busy spell of the machine does not fall on one alone.
    rounds = [
        (least_of_two(CASES), from_peer("release", "discrete_default_time.py", json.dumps(CASES)))
        for _ in range(ROUNDS)
    ]
    for (kind, name, n, budget), own, other in zip(CASES, *np.min(rounds, axis=0)):
        row = {"kind": kind, "problem": name, "variables": n, "budget": str(budget)}
        yield row | {"now, µs": own, "0.3.0, µs": other, "times faster": other / own}


if __name__ == "__main__":
    with threadpool_limits(1):
        report("discrete_defaults", rows())
