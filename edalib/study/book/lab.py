"""`Lab`, through which a notebook computes or loads its experiments and records its verdicts."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from inspect import cleandoc
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

from edalib.study.book.claims import NOT_MEASURED, SHOWN, Claim, claims_table
from edalib.study.book.display import FROM_THE_RECORDS, UNSUPPORTED, paragraph
from edalib.study.book.records import Records, flattened
from edalib.study.book.records.dependencies import dependencies_of, first_change
from edalib.study.book.records.folders import enclosing_clone, installed_book
from edalib.study.book.records.provenance import processor_seconds, same_kind_of_machine
from edalib.study.book.records.replay import EFFORTS, Outcome, replay
from edalib.study.paper.improvements import COLUMN
from edalib.study.parallel import on_cluster
from edalib.study.runs import run
from edalib.support.fingerprints import fingerprint, source_fingerprint

T = TypeVar("T")
RECORDING = ("paper", "update", "revise")
PROFILES = ("quick", "recorded", *RECORDING)
OPTIONS_WITHOUT_EFFECT = ("workers", "progress", "store")  # on an experiment's results
READERS_FOLDER = "edalib-results"  # in the current folder, for runs outside a clone


class Lab:
    """The experiments and claims of one notebook, such as ``Lab("gaussian/tables", profile)``.

    In a clone of the repository it uses the clone's records. Anywhere else it reads those that came
    with the package, and keeps new results in the folder edalib-results.

    Parameters
    ----------
    notebook
        The notebook's folder under data/results.
    profile
        "quick" computes and keeps nothing. "recorded" only loads. "paper" computes, and records a
        run of the recorded protocol. "update" is "paper" for the experiments that have no matching
        record, and loads the others. "revise" is "update" that makes this run the protocol.
        "verify" and "verify-quick" load, and compute a sample of each experiment to compare.
    scheduler
        The address of a Dask scheduler, for the studies that ask for all cores. None uses this
        machine's cores.
    parameters
        The notebook's ``globals()``, while its parameters are their only plain data. The run is
        then recorded by `finish`. With None, it is recorded step by step, from the moment that it
        has judged every recorded claim.

    Attributes
    ----------
    root : Path
        The top folder of the clone, or of the package's copy of the book's files.
    records : Records
        The notebook's recorded tables, claims and parameters.
    """

    def __init__(
        self,
        notebook: str,
        profile: str = "quick",
        scheduler: str | None = None,
        *,
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        if profile not in (known := (*PROFILES, *EFFORTS)):
            raise ValueError(f"profile must be one of {', '.join(known)}, not {profile!r}")
        if profile == "revise" and parameters is None:
            raise ValueError("the revise profile records the parameters: pass parameters=globals()")
        self._clone = enclosing_clone()
        self.root = self._clone or installed_book()
        self.notebook = notebook
        self.profile = profile
        self.records = Records(self.root / "data/results" / notebook)
        self.scheduler = scheduler
        self.parameters = None if parameters is None else parameters_among(parameters)
        self._readers_records = Records(Path.cwd() / READERS_FOLDER / notebook)
        self._fingerprints: dict[str, str] = {}
        self._computed: set[str] = set()  # the experiments whose tables are among the drafts
        self._claims: dict[str, Claim] = {}
        self._findings: dict[str, str] = {}
        self._replays: dict[str, Outcome] = {}

    def choose(self, *, quick: T, paper: T) -> T:
        """The setting `quick` in the quick profile, and `paper` in all others."""
        return quick if self.profile == "quick" else paper

    def published(self, name: str) -> pd.DataFrame:
        """The table data/published/NAME.csv."""
        return pd.read_csv(self.root / "data/published" / f"{name}.csv")

    def run(self, name: str, *arguments: Any, **options: Any) -> pd.DataFrame:
        """Call `study.run` with these arguments, as the experiment `name` of `compute`."""
        return self.compute(name, run, *arguments, **options)

    def compute(
        self,
        name: str,
        experiment: Callable[..., pd.DataFrame],
        *arguments: Any,
        by_clock: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """Compute an experiment's table, or load it, as the profile says.

        Parameters
        ----------
        name
            The name of its record, a plain word.
        experiment
            A function that returns a DataFrame. Its columns of times have "seconds" in their names.
        *arguments, **options
            Passed to it. A record is used only if these, and all that they name, are unchanged.
        by_clock
            Whether its runs are limited by time, so that no replay can be exact.

        Returns
        -------
        DataFrame
            The table, with a named index turned into columns.
        """
        compute = partial(self._call, partial(experiment, *arguments, **options))
        if self.profile == "quick":
            return flattened(compute())
        settings = sorted(item for item in options.items() if item[0] not in OPTIONS_WITHOUT_EFFECT)
        key = fingerprint(experiment, arguments, settings)
        dependencies = partial(dependencies_of, experiment, arguments, [own for _, own in settings])
        self._fingerprints[name] = key
        if self.profile in RECORDING:
            return self._computed_table(name, key, compute, dependencies)
        records = self._records_of(name, key, dependencies())
        table = records.load(name, key)
        if self.profile in EFFORTS:
            entry = records.index().fillna("").loc[name]
            self._replays[name] = replay(compute, table, entry, EFFORTS[self.profile], by_clock)
        return table

    def judge(self, claims: Iterable[Claim]) -> pd.DataFrame:
        """Enter judged claims in the notebook's list.

        Parameters
        ----------
        claims
            Claims with different texts.

        Returns
        -------
        DataFrame
            One row for each claim. Its `verdict` is always this run's. The quick profile has too
            few runs to settle much, so with the recorded parameters it adds the full protocol's, in
            the column "recorded verdict". The other profiles add "to decide it", if a claim is
            inconclusive.
        """
        claims = list(claims)
        by_text = {claim.claim: claim for claim in claims}
        if len(by_text) < len(claims):
            raise ValueError("two claims have the same text: say what sets them apart")
        self._claims |= by_text
        self._record_step()
        whole = claims_table(claims)
        table = whole[SHOWN].copy()
        if self.profile != "quick" and whole["needs"].any():
            table["to decide it"] = whole["needs"].where(whole["needs"] != "")
        if self.profile == "quick" and self._has_recorded_parameters():
            recorded = table["claim"].map(self.records.verdicts())
            table["recorded verdict"] = recorded.where(table["ours"] != NOT_MEASURED)
        return table

    def finding(self, conclude: Callable[[], str]) -> None:
        """A decorator that shows a paragraph of conclusions, provided that the runs support it.

        If they do not, a run of the recorded protocol in a clone fails, and any other run says so
        in the paragraph's place. The quick profile shows the recorded paragraph, marked as such.

        Parameters
        ----------
        conclude
            A function that asserts what the paragraph says, and returns it as Markdown. Its name
            is the finding's.
        """
        name = conclude.__name__
        recorded = self.records.findings()
        abridged = self.profile == "quick" and not self.records.index().empty
        if abridged and self._has_recorded_parameters() and name in recorded:
            paragraph(f"{FROM_THE_RECORDS} {recorded[name]}", finding=name)
            return
        try:
            self._findings[name] = cleandoc(conclude())
        except (AssertionError, LookupError, ValueError):  # other parameters may leave out a case
            if self._clone and self.profile != "quick" and self._keeps_to_parameters():
                raise
            self._findings.pop(name, None)
            paragraph(UNSUPPORTED, finding=name)
        else:
            paragraph(self._findings[name], finding=name)

    def finish(self) -> None:
        """Record the whole run, or say why not and where it is. This is a notebook's last cell.

        A profile that loads records checks instead that they give the recorded verdicts and
        findings, and reports on its replays.
        """
        if self.profile == "quick":
            return
        if self.profile not in RECORDING:
            self._check_against_records()
        elif not self._clone:
            self._record()
            print(f"The results are in {self._readers_records.folder}.")
        elif departure := self._departure_from_protocol():
            claims = claims_table(self._claims.values())
            self._drafts.accept(self._drafts, [], claims, self.parameters, self._findings)
            print(f"Not recorded: {departure}. The results are in {self._drafts.folder}.")
        else:
            self._record()

    def glue(self, **values: Any) -> None:
        """Make numbers and words available to the page's prose, through MyST-NB's ``glue:text``."""
        from myst_nb import glue

        for name, value in values.items():
            glue(name, value.item() if hasattr(value, "item") else value, display=False)

    @cached_property
    def _drafts(self) -> Records:
        """Results that are not recorded yet. An interrupted run resumes from them."""
        run_key = fingerprint(self.parameters, source_fingerprint())
        if self._clone:
            return Records(self._clone / "_build/results" / self.notebook / run_key)
        return Records(self._readers_records.folder / "runs" / run_key)

    def _call(self, experiment: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        with threadpool_limits(1):  # or its rounding would depend on the number of cores
            table = on_cluster(self.scheduler, experiment)
        return table.drop(columns=COLUMN, errors="ignore")  # it would be most of the book's records

    def _records_of(self, name: str, key: str, present: dict[str, str]) -> Records:
        """The records to load an experiment from: a reader's own come before the book's."""
        if not self._clone and _has_current(self._readers_records, name, key, present):
            return self._readers_records
        change = first_change(self.records.dependencies().get(name, {}), present)
        if change and self.records.has(name, key):
            raise LookupError(
                f"the record of {name!r} in {self.notebook} is out of date, since {change}: "
                "restore that, or compute afresh with the quick or the update profile"
            )
        return self.records

    def _computed_table(
        self,
        name: str,
        key: str,
        compute: Callable[[], pd.DataFrame],
        dependencies: Callable[[], dict[str, str]],
    ) -> pd.DataFrame:
        """An experiment's table from the drafts, from the records if they may serve, or afresh."""
        before = dependencies()
        if not _has_current(self._drafts, name, key, before):
            if self.profile != "paper" and _has_current(self.records, name, key, before):
                self._computed.discard(name)
                return self.records.load(name, key)
            start = monotonic()
            used = processor_seconds()
            table = compute()
            seconds = monotonic() - start
            used = processor_seconds() - used
            settled = dict(sorted(before.items() & dependencies().items()))  # not what it changes
            self._drafts.save(name, table, key, seconds, processor=used, dependencies=settled)
        self._computed.add(name)
        self._record_step()
        return self._drafts.load(name, key)

    def _check_against_records(self) -> None:
        lines = [f"{name}: {own.result}, {own.detail}" for name, own in self._replays.items()]
        if any(own.result == "differs" for own in self._replays.values()):
            raise AssertionError("\n".join(["a record does not replay", *lines]))
        for line in lines:
            print(line)
        if not self._clone or not self._has_recorded_parameters():
            return
        verdicts = {text: str(claim.verdict) for text, claim in self._claims.items()}
        stale = verdicts.items() ^ self.records.verdicts().items()
        entries = self.records.index().fillna("").to_dict("records")
        # Elsewhere, a figure that the page computes for itself may differ in its digits.
        if all(map(same_kind_of_machine, entries)):
            figures = {text: claim.ours for text, claim in self._claims.items()}
            stale |= figures.items() ^ self.records.verdicts("ours").items()
            stale |= self._findings.items() ^ self.records.findings().items()
        if stale:
            raise AssertionError(
                f"{min(stale)[0]!r} is not as recorded in {self.notebook}: use the revise profile"
            )

    def _keeps_to_parameters(self) -> bool:
        """Whether this run's parameters are the protocol's, or are about to become so."""
        unset = self.records.parameters() is None
        return self.profile == "revise" or unset or self._has_recorded_parameters()

    def _has_recorded_parameters(self) -> bool:
        recorded = self.records.parameters()
        if recorded is None or self.parameters is None:
            return False
        # A cell that is run again also sees the variables of later cells, so others are ignored.
        ours = {name: self.parameters[name] for name in recorded if name in self.parameters}
        return fingerprint(ours) == fingerprint(recorded)

    def _departure_from_protocol(self) -> str | None:
        """How this run departs from the recorded protocol, further than its profile allows."""
        if self.profile == "revise":
            return None
        has_protocol = self.records.parameters() is not None
        if has_protocol and not self._has_recorded_parameters():
            return "the parameters are not the recorded ones"
        missing = self.records.verdicts().keys() - self._claims.keys()
        if missing:
            return f"the recorded claim {min(missing)!r} was not judged"
        if self.profile == "paper":
            recorded = self.records.index()["fingerprint"]
            for name, key in self._fingerprints.items():
                if recorded.get(name) != key and (has_protocol or name in recorded):
                    return f"the experiment {name!r} is not the recorded one"
        return None

    def _record_step(self) -> None:
        """Without `parameters`, record whatever the run has so far, if it keeps to the protocol."""
        step_by_step = self.parameters is None and self.profile in RECORDING
        if step_by_step and not (self._clone and self._departure_from_protocol()):
            self._record()

    def _record(self) -> None:
        """Copy this run's tables and claims to the records, and its parameters if they are new."""
        records = self.records if self._clone else self._readers_records
        revising = self.profile == "revise" or (not self._clone and self.parameters is not None)
        computed = [name for name in self._fingerprints if name in self._computed]
        has_claims = self._claims or records.verdicts()
        claims = claims_table(self._claims.values()) if has_claims else None
        parameters = self.parameters if revising or records.parameters() is None else None
        records.accept(self._drafts, computed, claims, parameters, self._findings)
        if revising:
            records.keep_only(self._fingerprints)


def parameters_among(variables: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the variables that can shape a notebook's experiments: its plain data."""
    parameters = {}
    for name, value in variables.items():
        if name[0].islower() and name not in ("profile", "scheduler"):  # IPython has In, Out and _
            with suppress(TypeError):
                parameters[name] = json.loads(json.dumps(value))
    return parameters


def _has_current(records: Records, name: str, key: str, present: dict[str, str]) -> bool:
    """Whether the records hold this experiment, and none of its dependencies has changed since."""
    return records.has(name, key) and not first_change(
        records.dependencies().get(name, {}), present
    )
