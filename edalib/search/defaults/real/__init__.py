"""The defaults for real variables: Relay, and GrowingCMA for noisy values."""

from edalib.search.defaults.real.evolution import ShrinkingDE
from edalib.search.defaults.real.explorers import affordable
from edalib.search.defaults.real.noise import GrowingCMA
from edalib.search.defaults.real.relay import Relay

__all__ = ["GrowingCMA", "Relay", "ShrinkingDE", "affordable"]
