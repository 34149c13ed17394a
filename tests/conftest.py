import matplotlib
import numpy as np
import pytest
from hypothesis import settings

# Each of these has a make target of its own.
collect_ignore = ["browser.py", "standalone.py", "course/browser.py", "course/grading.py"]

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)
