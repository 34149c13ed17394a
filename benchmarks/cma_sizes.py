"""CMA-ES beside modcma, which is C++, over a spread of sizes."""

from catalogue import interfaces, peer_time
from threadpoolctl import threadpool_limits
from timing import report

# Variables, population and generations. Each number of variables has its usual population first.
SIZES = [
    (10, 10, 100),
    (12, 60, 30),
    (40, 15, 200),
    (40, 400, 10),
    (150, 19, 200),
    (150, 1500, 4),
]


def rows():
    for size in SIZES:
        ours = interfaces("CMA-ES", *size)["scalar"]
        theirs = peer_time("real", size, "modcma CMA-ES")
        yield {
            "variables": size[0],
            "population": size[1],
            "ours, µs per evaluation": ours,
            "modcma": theirs,
            "times faster": theirs / ours,
        }


if __name__ == "__main__":
    with threadpool_limits(1):
        report("cma_sizes", list(rows()))
