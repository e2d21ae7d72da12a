"""One sandbox that holds many objects. If one of them takes it down, the others are built again in a new one."""

import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

from gymverse_verifiers.isolation.worker import Confinement, Fault, Worker
from gymverse_verifiers.settings import DEFAULT_TIMEOUT
from gymverse_verifiers.subjects import Subject

Request = tuple[str, list[Any]]


class SharedSandbox:
    """It starts at the first request. Threads take turns, and a forked process gets a sandbox of its own."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._keys = subject, count()
        self._begin_anew()
        os.register_at_fork(after_in_child=self._begin_anew)

    def _begin_anew(self) -> None:
        self._lock = threading.Lock()
        self._starter = ThreadPoolExecutor(1)  # a sandbox dies with the thread that started it
        self._worker: Worker | None = None
        self._present: set[int] = set()
        self._unused: list[int] = []

    def new_key(self, owner: object) -> int:
        """Its object is dropped from the sandbox once `owner` is gone."""
        weakref.finalize(owner, lambda key: self._unused.append(key), key := next(self._keys))
        return key

    def ask(self, key: int, history: list[Request], request: Request) -> Any:
        """`history` builds the object, where the sandbox does not have it. Raises `Fault`."""
        with self._lock:
            if self._worker is None or not self._worker.alive:
                confinement = Confinement(sandbox=True, timeout=DEFAULT_TIMEOUT)
                self._worker = self._starter.submit(Worker, "pack", self._subject, confinement, 1).result()
                self._present.clear()
            try:
                for method, arguments in [request] if key in self._present else [*history, request]:
                    unused = [self._unused.pop() for _ in range(len(self._unused))]
                    self._present.difference_update(unused)
                    answer = self._worker.call("use", key=key, method=method, arguments=arguments, unused=unused)
            except Fault:
                self._present.discard(key)
                raise
            except BaseException:  # after an interruption, an answer would be left unread
                self._worker.close()
                raise
            self._present.add(key)
            return answer
