"""Global random generators of an environment's own."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


class OwnGenerators:
    """For code that seeds and draws on those of `random` and NumPy. Episodes played together then stay apart."""

    def __init__(self, seed: int = 0) -> None:
        self._states = random.Random(seed).getstate(), np.random.RandomState(seed % 2**32).get_state()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        coming, self._states = self._states, (random.getstate(), np.random.get_state())
        random.setstate(coming[0])
        np.random.set_state(coming[1])
