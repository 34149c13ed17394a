"""What a journal notes of its run, and the refusal to resume it as another."""

import json
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from edalib.algorithms.registry import lookup
from edalib.population import Population
from edalib.problems import Problem
from edalib.run.journal.identity import Identity
from edalib.run.optimizer import Optimizer

EDITED = "pass journal=edalib.Journal({name!r}, edited=True)"
MUST_STAY = ["space", "direction", "objectives", "named objectives", "limits", "noisy", "batch"]
MUST_STAY += ["algorithm", "seed"]
# Journals of version 0.3.0 know some recipes by these subclasses.
NOW_PLAIN_EDAS = {"Approximated", "Ardennes", "Episodic", "FDA", "OppositionEDA", "ParetoEDA"}


def describe(problem: Problem, algorithm: Any, optimizer: Optimizer) -> dict[str, Any]:
    """All that must stay the same for the recorded values and their order to hold."""
    identity = Identity()
    search = optimizer.search
    task = optimizer.task
    if algorithm is None:
        name = "the default"
    elif isinstance(algorithm, str):
        name = lookup(algorithm).name
    else:
        name = f"a search of type {type(search).__name__}"
    initial = optimizer.initial
    if isinstance(initial, Population):  # its violations follow from other settings
        initial = replace(initial, violations=np.zeros(len(initial)), constraints=None)
    maximized = problem.maximize if isinstance(problem.maximize, tuple) else [problem.maximize]
    return {
        "version": version("edalib"),
        "objective": problem.name,
        "source": identity(problem.function),
        "constraints": identity(problem.constraints),
        "space": f"{task.space.kind} in {task.space.n} variables ({identity(task.space)})",
        "direction": ", ".join("maximize" if flag else "minimize" for flag in maximized),
        "objectives": task.objectives,
        "named objectives": list(problem.objective_names) or None,
        "limits": problem.limits and _limits_as_text(problem),
        "variables": json.loads(json.dumps(problem.space.paths(), default=str)),
        "noisy": task.noisy,
        "batch": task.batch,
        "planned": task.budget if task.budget < np.inf else "inf",
        "algorithm": name,
        "named": algorithm is None or isinstance(algorithm, str),
        "parts": identity(search),
        "seed": optimizer.seed,
        "initial": identity(initial),
    }


def refuse_another_run(
    path: Path, earlier: dict[str, Any], now: dict[str, Any], edited: bool, constrained: bool
) -> None:
    """Raise a ValueError that names the first setting that has changed, if any has."""
    if not earlier["named"] and earlier["algorithm"].split()[-1] in NOW_PLAIN_EDAS:
        earlier = earlier | {"algorithm": "a search of type EDA"}
    differs = {name for name in now if now[name] != earlier.get(name)}
    # A name may stand for other parts in a later version, and parts may have a name.
    upgraded = "algorithm" not in differs and (now["named"] or "version" in differs)
    if "parts" not in differs or upgraded:
        differs -= {"algorithm", "parts"}
    if "version" in differs and constrained:  # 0.3.0 counted the initial points' violations in
        differs.discard("initial")
    start = f"the journal {path} is of another run: its"
    for name in MUST_STAY:
        if name in differs:
            raise ValueError(
                f"{start} {name} was {earlier.get(name)}, and now is {now[name]}. "
                "Restore it, or name another file"
            )
    if differs & {"parts", "initial"}:
        what = "algorithm's settings" if "parts" in differs else "initial points"
        raise ValueError(f"{start} {what} were others. Restore them, or name another file")
    if differs & {"objective", "source", "constraints"} and not edited:
        what = "constraints were others" if "constraints" in differs else "objective was edited"
        if "objective" in differs:
            what = f"objective was {earlier['objective']}, and now is {now['objective']}"
        raise ValueError(
            f"{start} {what}. Name another file or, if the values are still the same, "
            + EDITED.format(name=path.name)
        )


def _limits_as_text(problem: Problem) -> str:
    limits = str(dict(sorted((problem.limits or {}).items(), key=str)))
    tolerance = problem.equality_tolerance
    return limits if tolerance is None else f"{limits} within {tolerance:g}"
