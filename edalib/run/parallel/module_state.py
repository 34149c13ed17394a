"""Making a worker's modules, environment variables and working directory match the caller's.

The caller sends a `Manifest`, with a digest of each value that its functions may read. The worker
imports the modules, and asks for an `Update` with the values that differ. So a module that was not
changed is left as it was imported, with its locks, open files and compiled code, and its data does
not travel.
"""

import ast
import inspect
import os
import pickle
import platform
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from edalib.run.parallel.dependencies import Attribute, Dependencies, Namespace
from edalib.run.parallel.differences import Differences
from edalib.run.parallel.digests import digest, is_cached_function, is_numba_function
from edalib.run.parallel.pickling import UpdatePickler

DIGEST_OF_MISSING = b""
DIGEST_OF_NONE = digest(None, is_tracked=lambda module: False)

# What a worker remembers from one manifest to the next.
_undo = ExitStack()  # restores what the last one changed
_digests_on_import: dict[Attribute, bytes] = {}
_last_caller_digests: dict[Attribute, bytes] = {}


class ModuleState:
    """The caller's side: the values that some functions read, and the messages made from them.

    Parameters
    ----------
    functions
        The functions that the workers will run.
    inherits_environment
        Whether the workers started with the caller's present environment, and need not be told.
    """

    def __init__(self, functions: Iterable[Callable[..., Any]], inherits_environment: bool) -> None:
        found = Dependencies(functions)
        self._dependencies = found
        self._updates: dict[Differences, Update] = {}
        needed = {attribute.namespace for attribute in found.digests}
        defined = {
            namespace: found.names & vars(owner).keys()
            for namespace, owner in found.namespaces.items()
            if namespace in needed
        }
        self.manifest = Manifest(
            digests=found.digests,
            defined=defined,
            names=found.names,
            assigned=found.assigned,
            tracked={module for module, is_tracked in found.tracked.items() if is_tracked},
            environment=None if inherits_environment else ProcessEnvironment(found.names),
        )

    def update_for(self, differences: Differences) -> "Update":
        """The update for a worker that differs so. It is pickled once."""
        if differences not in self._updates:
            self._updates[differences] = self._make_update(differences)
        return self._updates[differences]

    def _make_update(self, differences: Differences) -> "Update":
        differing = differences.attributes
        values = self._dependencies.values
        unchanged = {
            id(value): attribute
            for attribute, value in values.items()
            if attribute not in differing and attribute.namespace not in differences.unimportable
        }
        changed = {attribute: values[attribute] for attribute in differing}
        unpicklable = {}
        for attribute in differing:
            try:
                UpdatePickler(unchanged, changed).dumps(changed[attribute])
            except Exception as error:
                del changed[attribute]
                is_made_by_function = attribute.name in self._dependencies.assigned
                if not is_made_by_function:
                    unpicklable[attribute] = str(error)
        # In one pickle, two names for one object stay so.
        return Update(UpdatePickler(unchanged, changed).dumps(changed), unpicklable)


@dataclass
class Update:
    """The caller's values for the attributes that differ in a worker."""

    pickled: bytes  # a dict of values by attribute
    unpicklable: dict[Attribute, str]  # the others, each with its error message


@dataclass
class Manifest:
    """What a worker needs to tell where it differs from the caller. Its methods run in the worker.

    Attributes
    ----------
    digests, names, assigned
        As in `Dependencies`.
    defined
        For each module or class, those of `names` that it has in the caller.
    tracked
        The modules in which every value counts.
    environment
        The caller's, unless the worker inherited it.
    """

    digests: dict[Attribute, bytes]
    defined: dict[Namespace, set[str]]
    names: set[str]
    assigned: set[str]
    tracked: set[str]
    environment: "ProcessEnvironment | None"

    def compare(self) -> Differences:
        """Undo the last manifest's changes, and return what to ask the caller for.

        What needs no values is done at once: setting the environment, and deleting attributes.
        """
        _undo.close()
        if self.environment:
            self.environment.apply()
        owners = {}
        for namespace in self.defined:
            with suppress(Exception):  # if it is needed, loading the function will say so
                owners[namespace] = namespace.load()
        differing = frozenset(
            attribute
            for attribute in self.digests
            if attribute.namespace in owners
            and self._differs(owners[attribute.namespace], attribute)
        )
        for namespace, owner in owners.items():
            if namespace.module in self.tracked:
                self._delete_what_the_caller_lacks(owner, self.defined[namespace])
        return Differences(differing, frozenset(self.defined.keys() - owners.keys()))

    def apply(self, update: Update) -> None:
        """Set the caller's values."""
        for attribute, reason in update.unpicklable.items():
            # If the import gave the caller's value, then only the worker's own calls changed it.
            if _digests_on_import.get(attribute) != self.digests[attribute]:
                raise RuntimeError(
                    f"{attribute} is not what importing {attribute.namespace.module} gives, and "
                    f"cannot be sent to the workers ({reason}): set it up when the module is "
                    "imported, or pass workers=1"
                )
        for attribute, value in pickle.loads(update.pickled).items():
            _set_until_undone(attribute.namespace.load(), attribute.name, value)
        if any(_last_caller_digests.get(key, new) != new for key, new in self.digests.items()):
            self._clear_caches()
        _last_caller_digests.update(self.digests)

    def _differs(self, owner: Any, attribute: Attribute) -> bool:
        """Whether the caller's value is needed. The first digest of each attribute is noted."""
        ours = DIGEST_OF_MISSING
        if attribute.name in vars(owner):
            ours = digest(vars(owner)[attribute.name], self.tracked.__contains__)
        _digests_on_import.setdefault(attribute, ours)
        callers = self.digests[attribute]
        if ours == callers:
            return False
        return not (callers == DIGEST_OF_NONE and self._is_from_initializer(owner, attribute.name))

    def _delete_what_the_caller_lacks(self, owner: Any, defined: set[str]) -> None:
        for name in (self.names & vars(owner).keys()) - defined:
            value = vars(owner)[name]
            is_set_by_python = name.startswith("__") or isinstance(value, ModuleType)
            if not is_set_by_python and not self._is_from_initializer(owner, name):
                _undo.callback(setattr, owner, name, value)
                delattr(owner, name)

    def _is_from_initializer(self, owner: Any, name: str) -> bool:
        """Whether an executor's initializer filled in what the module itself leaves empty."""
        if not self.environment:  # our own pool has no initializer
            return False
        if name in self.assigned or not isinstance(owner, ModuleType):
            return False
        return name not in _names_set_on_import(owner)

    def _clear_caches(self) -> None:
        """Cached results and numba's machine code hold on to the values of an earlier call."""
        for attribute in self.digests:
            with suppress(ImportError, AttributeError, KeyError):
                value = attribute.value()
                if is_cached_function(value):
                    value.cache_clear()
                elif is_numba_function(value):
                    value.recompile()


class ProcessEnvironment:
    """The caller's working directory, import path and environment variables.

    An executor that started earlier may lack them. Another machine keeps its own directory and
    import path, and gets only those changed variables that are among the `names` in the code.
    """

    def __init__(self, names: set[str]) -> None:
        import psutil

        self.names = names
        self.host = platform.node()
        self.directory = str(Path.cwd())  # a string loads on any system
        self.import_path = list(sys.path)
        at_start = psutil.Process().environ()
        self.changed = {name for name, _ in at_start.items() ^ os.environ.items()}
        sent = self.changed | self.names
        self.variables = {name: value for name, value in os.environ.items() if name in sent}

    def apply(self) -> None:
        """In a worker, take on the caller's environment."""
        if self.host == platform.node():
            os.chdir(self.directory)
            sys.path.extend(entry for entry in self.import_path if entry not in sys.path)
            names = self.changed | self.names
        else:
            names = self.changed & self.names
        for name in names & (self.variables.keys() | os.environ.keys()):
            _undo.callback(_set_environment_variable, name, os.environ.get(name))
            _set_environment_variable(name, self.variables.get(name))


def _names_set_on_import(module: ModuleType) -> set[str]:
    """The names that the module's source binds to something other than None."""
    try:
        source = inspect.getsource(module)
    except (OSError, TypeError):
        return set(vars(module))
    names = set()
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign(value=ast.Constant(None)) | ast.AnnAssign(value=ast.Constant(None)):
                pass
            case ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case _:
                for node in ast.walk(statement):
                    match node:
                        case ast.Name(name, ast.Store()):
                            names.add(name)
                        case ast.alias(name, asname):
                            names.add(asname or name)
    return names


def _set_until_undone(owner: Any, name: str, value: Any) -> None:
    if name in vars(owner):
        _undo.callback(setattr, owner, name, vars(owner)[name])
    else:
        _undo.callback(_delete_if_present, owner, name)
    setattr(owner, name, value)


def _delete_if_present(owner: Any, name: str) -> None:
    if name in vars(owner):
        delattr(owner, name)


def _set_environment_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
