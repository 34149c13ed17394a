"""Where a worker's modules differ from the caller's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edalib.run.parallel.dependencies import Attribute, Namespace


@dataclass(frozen=True)
class Differences:
    """What an update must allow for. As with sets, `|` unites two, and `<=` tests inclusion."""

    attributes: "frozenset[Attribute]" = frozenset()  # the worker needs their values
    unimportable: "frozenset[Namespace]" = frozenset()  # so an update cannot refer to their values

    def __or__(self, other: "Differences") -> "Differences":
        return Differences(
            self.attributes | other.attributes, self.unimportable | other.unimportable
        )

    def __le__(self, other: "Differences") -> bool:
        return self | other == other
