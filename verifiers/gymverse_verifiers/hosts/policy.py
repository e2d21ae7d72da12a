"""Hosts written policies. This process never loads the environment, and it ends if a policy tries to load anything."""

import os
import random
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Generator
from functools import cache
from importlib import import_module
from types import CodeType
from typing import Any

from gymverse_verifiers.hosts.environment import ContractError
from gymverse_verifiers.subjects import Subject

MODULES = ("collections", "functools", "itertools", "json", "math", "random", "re", "string", "gymverse_envs.toolkit")

_MOST_SECONDS, _MOST_SECONDS_IN_ALL = 2, 20
"""For one move, and for all of a policy's. It is processor time, so that a busy machine stops no policy."""
_REACHING = ("open", "import", "os.", "subprocess.", "socket.", "ctypes.", "gc.", "sqlite3.", "shutil.", "mmap.")


class PolicyHost:
    facts = None

    def __init__(self, subject: Subject) -> None:
        for module in (*MODULES, "collections.abc", "heapq", "copy", "typing"):
            import_module(module)
        self._is_running = False
        self._spent: dict[str, float] = defaultdict(float)
        self._name = ""
        self._moves: Generator[str, str, None]
        sys.addaudithook(self._watch)
        signal.signal(signal.SIGPROF, lambda *_: _end(f"It hung: no move in {_MOST_SECONDS} s."))

    def move(self, observation: str, code: str = "", name: str = "") -> str | None:
        """With `code`, an episode begins, and nothing is left of the last. None means that it has no move left."""
        compiled, self._name, began = _compiled(code), name or self._name, time.process_time()
        if self._spent[self._name] > _MOST_SECONDS_IN_ALL:
            _end(f"It is too slow: over {_MOST_SECONDS_IN_ALL} s in all.")
        self._is_running = True
        signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS)
        try:
            if code:
                namespace: dict[str, Any] = {}
                random.seed(observation)
                exec(compiled, namespace)
                self._moves = namespace[name](observation)
            action = next(self._moves) if code else self._moves.send(observation)
        except StopIteration:
            return None
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._is_running = False
            self._spent[self._name] += time.process_time() - began
        if not isinstance(action, str):
            raise ContractError(f"gave a move of type {type(action).__name__}, not str")
        return action

    def _watch(self, event: str, arguments: object) -> None:
        if self._is_running and event.startswith(_REACHING):
            _end(f"It reached beyond the observations, by {event}.")


def _end(reason: str) -> None:
    """A policy could catch an exception."""
    os.write(2, reason.encode())
    os._exit(1)


@cache
def _compiled(code: str) -> CodeType:
    return compile(code, "policy.py", "exec")
