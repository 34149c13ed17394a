"""Running one search on one problem."""

import numpy as np

# glibc keeps free memory up to twice the largest block that it has seen freed. Without this one,
# which is never touched, every generation gives its arrays back and faults them in again.
np.empty(2**21)
