"""Functions that any executor can send, lambdas included, and a worker's cache of them.

A `SharedFunction` unpickles as a call of `_call_in_worker`. That runs the function if the worker
has it and the module state that it reads, and otherwise answers with a `ResendRequest`.
"""

import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from threading import RLock
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from uuid import uuid4

from edalib.run.parallel.differences import Differences
from edalib.run.threads import BlasThreads

if TYPE_CHECKING:
    from edalib.run.parallel.module_state import ModuleState, Update

LARGE_PAYLOAD_BYTES = 50_000  # from this size on, a payload is sent only on request
CACHED_FUNCTIONS = 4  # in each worker
INTERPRETER_ID = uuid4().hex


@dataclass
class ResendRequest:
    """A worker's answer when it needs the payload, with an update for its `differences`."""

    differences: Differences = field(default_factory=Differences)


class FunctionGroup:
    """Functions that are shared together, and the module state that they read.

    The state is taken when the first of them is pickled, so never for an executor of threads.
    """

    def __init__(self, inherits_environment: bool) -> None:
        self.inherits_environment = inherits_environment
        self.functions: list[Callable[..., Any]] = []
        self.id = uuid4().hex

    @cached_property
    def module_state(self) -> "ModuleState":
        from edalib.run.parallel.module_state import ModuleState

        return ModuleState(self.functions, self.inherits_environment)

    @cached_property
    def pickled_manifest(self) -> bytes:
        return pickle.dumps(self.module_state.manifest)


@dataclass(eq=False)
class SharedFunction:
    """A function that is pickled once, and unpickled once in each worker.

    Called without arguments, it is only loaded, which tests that a worker can load it.
    """

    function: Callable[..., Any]
    group: FunctionGroup
    blas_threads: int  # the limit during a call in a worker
    id: str = field(default_factory=lambda: uuid4().hex)
    request: ResendRequest | None = None
    pickled: list[bytes] = field(default_factory=list)  # a cache of one item, shared with copies

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments) if arguments else None

    def answering(self, request: ResendRequest) -> Self:
        """A copy that travels with its payload, however large, and with the requested values."""
        earlier = self.request or ResendRequest()  # it may go to either worker next
        return replace(self, request=ResendRequest(earlier.differences | request.differences))

    def __reduce__(self) -> tuple[Any, ...]:
        header = _Header(self.id, self.group.id, _this_process(), self.blas_threads)
        return partial, (_call_in_worker, header, self._payload())

    def _payload(self) -> "_Payload | None":
        """None if it is large and no worker has asked for it."""
        import cloudpickle

        if not self.pickled:
            self.pickled.append(cloudpickle.dumps(self.function))
        function = self.pickled[0]
        manifest = self.group.pickled_manifest
        if not self.request and len(function) + len(manifest) >= LARGE_PAYLOAD_BYTES:
            return None
        requested = self.request.differences if self.request else Differences()
        update = self.group.module_state.update_for(requested)
        return _Payload(function, manifest, requested, update)


class _Header(NamedTuple):
    """What travels with every task."""

    function_id: str
    group_id: str
    sender: tuple[str, int]
    blas_threads: int


class _Payload(NamedTuple):
    """What a worker needs only once."""

    pickled_function: bytes
    pickled_manifest: bytes
    requested: Differences  # those that `update` covers
    update: "Update"


class _FunctionCache:
    """A worker's unpickled functions, and the group to whose state its modules have been set."""

    def __init__(self) -> None:
        self.lock = RLock()  # a Dask worker may have several threads
        self.functions: dict[str, Callable[..., Any]] = {}
        self.applied_group: str | None = None
        self.compared_group: str | None = None
        self.differences = Differences()  # from the compared group

    def load(self, header: _Header, payload: _Payload | None) -> Callable[..., Any] | ResendRequest:
        """The function, ready to be called, or a request for what is missing."""
        has_state = header.sender == _this_process() or self.applied_group == header.group_id
        if has_state and header.function_id in self.functions:
            return self.functions[header.function_id]
        if payload is None:
            return ResendRequest()
        if not has_state and not self._apply_state(header.group_id, payload):
            return ResendRequest(self.differences)
        self.functions[header.function_id] = pickle.loads(payload.pickled_function)
        for old in list(self.functions)[:-CACHED_FUNCTIONS]:
            del self.functions[old]
        return self.functions[header.function_id]

    def _apply_state(self, group_id: str, payload: _Payload) -> bool:
        """Set the modules to the group's state. False if the payload lacks a value that differs."""
        manifest = pickle.loads(payload.pickled_manifest)
        if self.compared_group != group_id:
            self.applied_group = None
            self.compared_group = None  # in case the comparison raises
            self.functions.clear()
            self.differences = manifest.compare()
            self.compared_group = group_id
        if not self.differences <= payload.requested:
            return False
        manifest.apply(payload.update)
        self.applied_group = group_id
        return True


_cache = _FunctionCache()


def _call_in_worker(header: _Header, payload: _Payload | None, *arguments: Any) -> Any:
    import cloudpickle

    with _cache.lock:
        function = _cache.load(header, payload)
    if isinstance(function, ResendRequest):
        return function
    if not arguments:
        return None
    with BlasThreads(header.blas_threads):
        return _PickledResult(cloudpickle.dumps(function(*arguments)))


class _PickledResult:
    """Unpickles as the result that it holds, so a notebook's own exceptions travel back too."""

    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self.pickled,)


def _this_process() -> tuple[str, int]:
    """Tells this process from its forks, and from one of the same number on another machine."""
    return INTERPRETER_ID, os.getpid()
