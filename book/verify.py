"""Compute a sample of every recorded experiment again, and compare it with the records."""

import argparse
import os
import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import papermill
from builder.pages import NOTEBOOKS, QUIET, RESULTS, chosen, for_each

from edalib.study import Records

OUTCOME = re.compile(r"^[\w-]+: (exact|consistent|untested|skipped|differs), .*", re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a few runs, and no long ones")
    parser.add_argument("only", nargs="*", help="parts or notebooks: gaussian, gaussian/2_tables")
    arguments = parser.parse_args()
    os.chdir(Path(__file__).resolve().parents[1])

    wanted = [name for name in chosen(arguments.only) if len(Records(RESULTS / name).index())]
    profile = "verify-quick" if arguments.quick else "verify"
    results = sum(for_each(partial(verify, profile=profile), wanted, side_by_side=True), Counter())
    print("Experiments:", ", ".join(f"{count} {result}" for result, count in results.most_common()))
    sys.exit(bool(results["differs"] or results["failed"]))


def verify(name: str, profile: str) -> Counter[str]:
    """Print how each experiment of a notebook replays, and count the results."""
    try:
        notebook = papermill.execute_notebook(
            NOTEBOOKS / f"{name}.ipynb", None, {"profile": profile}, **QUIET
        )
        report = "".join(output.text for output in notebook.cells[-1].outputs)
    except papermill.PapermillExecutionError as error:
        report = error.evalue
    outcomes = list(OUTCOME.finditer(report))
    if not outcomes:
        print(f"{name} failed: {report}", flush=True)
        return Counter(failed=1)
    print(*(f"{name}/{outcome[0]}" for outcome in outcomes), sep="\n", flush=True)
    return Counter(outcome[1] for outcome in outcomes)


if __name__ == "__main__":
    main()
