"""Other people's benchmark files: the manifest, where the files are, and their download.

``python -m edalib.study.data`` downloads them. Nothing else in the package uses the network.
"""

import csv
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from edalib.problems import Problem
from edalib.problems.readers import read_dimacs, read_qaplib, read_tsplib

if TYPE_CHECKING:
    from edalib.ml import Network

MANIFEST = Path(__file__).parents[2] / "data/manifest.csv"
READERS = {"dimacs": read_dimacs, "qaplib": read_qaplib, "tsplib": read_tsplib}
BUNDLED = ("breast_cancer", "wine", "iris", "digits", "diabetes")  # scikit-learn's own tables


def manifest() -> pd.DataFrame:
    """One row an instance, by name: file, size, best_known, credit, address and sha256."""
    return pd.read_csv(MANIFEST, index_col="name")


def folder() -> Path:
    """The folder that EDALIB_DATA names, or else ~/.cache/edalib."""
    return Path(os.environ.get("EDALIB_DATA") or "~/.cache/edalib").expanduser()


def available(*names: str) -> bool:
    """Whether the files of all these instances are at hand."""
    return all(map(_path, names))


def file(name: str) -> Path:
    """Where the instance's file is."""
    if path := _path(name):
        return path
    row = manifest().loc[name]
    mend = f"save it there as {row['file']}" if pd.isna(row["address"]) else "run `make data`"
    raise FileNotFoundError(
        f"{name} is not in {folder()}: {mend}, or set EDALIB_DATA to a folder with it"
    )


def load(name: str) -> Problem:
    """A graph, assignment or tour, with its best known value as the optimum."""
    if (kind := file(name).parent.name) not in READERS:
        raise ValueError(f"{name} holds data, not a problem: use data.table, .network or .file")
    problem = READERS[kind](file(name))
    return replace(problem, name=name, optimum=float(manifest().loc[name, "best_known"]))


def network(name: str) -> "Network":
    """A Bayesian network of the manifest, or a constructed one of that size, such as "random-20".

    >>> network("random-20").space.n
    20
    """
    from edalib.ml import random_network, read_bif  # which import scikit-learn

    if size := re.fullmatch(r"random-(\d+)", name):
        return random_network(int(size[1]))
    return read_bif(file(name))


def table(name: str) -> tuple[pd.DataFrame, pd.Series | None]:
    """The features and the target of a table, from the manifest or bundled with scikit-learn.

    Missing values stay missing. Bertin's tables have labelled rows and no target.

    >>> features, target = table("wine")
    >>> features.shape, target.nunique()
    ((178, 13), 3)
    """
    if name in BUNDLED:
        from sklearn import datasets  # a second that most studies need not wait

        return getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    if (path := file(name)).parent.name not in ("uci", "bertin"):
        raise ValueError(f"{name} is not a table: use data.load or data.file")
    features = _read_table(path, manifest().loc[name, "shape"])
    if path.parent.name == "bertin":
        return features.set_index(features.columns[0]).rename(index=str.strip), None
    return features, features.pop(features.columns[0 if name == "house-votes-84" else -1])


def _read_table(path: Path, expected: str) -> pd.DataFrame:
    """Users save these files themselves, so no checksum fits. Their shape shows a misreading."""
    wanted = f"{path} must have one header row, then {expected}"
    try:
        cells = pd.read_csv(path, sep=None, engine="python", encoding="utf-8-sig")
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{wanted}: {error}") from None
    cells = cells.dropna(how="all").reset_index(drop=True)
    numeric, names = cells.select_dtypes("number").shape[1], cells.columns.str.strip()
    found = f"{len(cells)} rows of {len(names)} columns ({numeric} numeric)"
    if (found := f"{found} from {names[0]} to {names[-1]}".lower()) != expected:
        raise ValueError(f"{wanted}, and has {found}")
    return cells


def tables(names: Sequence[str], profile: str, stand_ins: Sequence[str] = BUNDLED[:3]) -> list[str]:
    """The names of the tables that a chapter is to use.

    They are those given, unless the profile is quick and a file is absent: then as many of the
    stand-ins, and the page says so.
    """
    if profile != "quick" or available(*(name for name in names if name not in BUNDLED)):
        return list(names)
    chosen = list(stand_ins[: len(names)])
    print(f"The data files are not at hand, so this page uses scikit-learn's {', '.join(chosen)}.")
    return chosen


def download(instances: pd.DataFrame) -> dict[str, str]:
    """Fetch those of a manifest that have an address and are not at hand. Returns the failures."""
    import pooch  # importing it warns in a notebook

    failures = {}
    for name, row in instances.dropna(subset="address").iterrows():
        path = folder() / row["file"]
        if _stored(path):
            continue
        if row["address"].endswith(".gz"):
            path = path.with_name(f"{path.name}.gz")
        fetch = pooch.HTTPDownloader()
        if row["address"].endswith("-compliment.txt"):
            fetch = partial(_fetch_complement, fetch, row["size"])
        try:
            checksum = f"sha256:{row['sha256']}"
            pooch.retrieve(row["address"], checksum, path.name, path.parent, downloader=fetch)
        except (OSError, ValueError) as error:  # no connection or file, or a wrong checksum
            failures[str(name)] = str(error)
    return failures


def _path(name: str) -> Path | None:
    files = manifest()["file"]
    if name not in files:
        raise ValueError(f"the manifest has no instance {name!r}; it has {', '.join(files.index)}")
    return _stored(folder() / files[name])


def _stored(path: Path) -> Path | None:
    return next(filter(Path.is_file, [path, path.with_name(f"{path.name}.gz")]), None)


def _fetch_complement(
    fetch: Callable[..., None], n: int, address: str, target: str, owner: None
) -> None:
    """Two graphs are at hand only as lists of their missing edges: keep their binary form."""
    fetch(address, target, owner)
    edges = np.tri(n, k=-1, dtype=bool)
    for ends in re.findall(rb"^p (\d+) (\d+)", Path(target).read_bytes(), re.MULTILINE):
        low, high = sorted(map(int, ends))
        edges[high - 1 : high, low - 1 : low] = False
    preamble = f"p edge {n} {edges.sum()}\n"
    rows = (np.packbits(row[: i + 1]).tobytes() for i, row in enumerate(edges))
    Path(target).write_bytes(f"{len(preamble)}\n{preamble}".encode() + b"".join(rows))


if __name__ == "__main__":
    failed = download(manifest())
    absent = [name for name in manifest().index if not available(name)]
    print(f"{len(manifest()) - len(absent)} of {len(manifest())} instances are in {folder()}")
    if converted := [name for name in absent if name not in failed]:
        print(f"Converted tables have no address (see the manual): {', '.join(converted)}")
    sys.exit("\n".join(f"{name}: {cause}" for name, cause in failed.items()) or None)
