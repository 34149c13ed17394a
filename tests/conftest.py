from importlib import import_module
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]
# Each of these has a make target of its own.
collect_ignore = ["browser.py", "standalone.py", "course/browser.py", "course/grading.py"]

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def from_book(monkeypatch):
    """Imports a module of `book/`, which expects to work at the root of the clone."""
    monkeypatch.syspath_prepend(ROOT / "book")
    monkeypatch.chdir(ROOT)
    return import_module
