"""Copies of tasks as they were just after a reset. Most checks replay instances, and making one can be slow."""

import copy
import pickle
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

_MOST_BYTES = 64 << 20


class Openings:
    def __init__(self) -> None:
        self._copies: dict[Hashable, bytes] = {}
        self._bytes = 0

    def keep(self, key: Hashable, env: Any, start: object) -> None:
        """The oldest make room. A task that cannot be pickled is made anew each time."""
        if key not in self._copies:
            bare = copy.copy(env.unwrapped)
            bare.observation_space = bare.action_space = bare.spec = None  # they take longer to load than the task
            with suppress(Exception):
                self._copies[key] = pickle.dumps((bare, start))
                self._bytes += len(self._copies[key])
            while self._bytes > _MOST_BYTES:
                self._bytes -= len(self._copies.pop(next(iter(self._copies))))

    def restore(self, key: Hashable) -> Any:
        """The environment and what its reset gave, or None."""
        with suppress(Exception):
            return pickle.loads(self._copies[key])
        return None
