"""Own time per evaluation of the default for reals, beside that of version 0.3.0."""

import json

from peers.real_default_time import own_microseconds
from threadpoolctl import threadpool_limits
from timing import from_peer, report

# Suite, function, variables, budget. BBOB's f21 is mostly met by descents, and CEC's f5 and f15
# group by group.
CASES = [
    ("BBOB", 15, 10, 500),
    ("BBOB", 17, 5, 10_000),
    ("BBOB", 15, 10, 10_000),
    ("BBOB", 15, 10, 20_000),
    ("BBOB", 21, 10, 20_000),
    ("CEC 2017", 5, 10, 20_000),
    ("CEC 2017", 15, 10, 20_000),
    ("CEC 2017", 24, 10, 20_000),
    ("BBOB", 24, 10, 100_000),
    ("BBOB", 15, 30, 60_000),
]


def rows():
    before = from_peer("release", "real_default_time.py", json.dumps(CASES))
    for case, other in zip(CASES, before):
        suite, function, n, budget = case
        own = min(own_microseconds(*case) for _ in range(2))
        row = {"function": f"{suite} f{function}", "variables": n, "budget": str(budget)}
        yield row | {"now, µs": own, "0.3.0, µs": other, "times faster": other / own}


if __name__ == "__main__":
    with threadpool_limits(1):
        report("real_default", rows())
