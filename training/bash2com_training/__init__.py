"""Corpora, the training loop and the measurements."""

import os

# PyTorch's threads spin while they wait for each other. When another program takes a core, that
# makes training several times slower than one thread alone. OpenMP reads this on loading.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
