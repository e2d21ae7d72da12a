"""The processes of a run: how they exchange plain data, and how they fail together."""

import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, TypeVar

import torch.distributed as dist

from gymverse_envs.core import describe

_Item = TypeVar("_Item")

_POLL_SECONDS = 0.25
_GRACE_SECONDS = 10
_blocks = count()


class PeerError(RuntimeError):
    """Another process of the run failed. The message is its error."""


class Ranks:
    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size = rank, size

    @property
    def is_main(self) -> bool:
        """The process that writes the output folder."""
        return self.rank == 0

    def gather(self, item: _Item) -> list[_Item]:
        """Every process's item, by rank. This process gets its own back as it is."""
        items: list[Any] = [None] * self.size
        if self.size > 1:
            dist.all_gather_object(items, item)
        items[self.rank] = item
        return items

    def joined(self, items: Sequence[_Item]) -> list[_Item]:
        return [item for part in self.gather(items) for item in part]

    def own_part(self, items: Sequence[_Item]) -> Sequence[_Item]:
        """`joined` puts the parts together again in their order."""
        return items[len(items) * self.rank // self.size : len(items) * (self.rank + 1) // self.size]

    def wait(self) -> None:
        self.gather(None)

    @contextmanager
    def failing_together(self) -> Iterator[None]:
        """If one process raises in the block, the others end with its error, even while they wait for it."""
        if self.size == 1:
            yield
            return
        with _Alarm(self) as alarm:
            try:
                yield
            except Exception as error:
                if (first := alarm.sound(error)) is None:
                    raise
                raise PeerError(first) from error


class _Alarm:
    """The first error is left in the store by which the processes found each other, where a thread looks for it."""

    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        self._store = dist.PrefixStore(f"gymverse/{next(_blocks)}", dist.distributed_c10d._get_default_store())
        self._left = threading.Event()
        self._heard: str | None = None
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "_Alarm":
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()
        self._watcher.join()

    def sound(self, error: Exception) -> str | None:
        """Returns the error of the process that failed first, unless that is this very error."""
        with suppress(RuntimeError):  # the store goes with the first process
            self._store.compare_set("error", "", f"Process {self._ranks.rank} failed. {describe(error)}")
            deadline = time.monotonic() + _GRACE_SECONDS
            while self._store.add("heard", 0) < self._ranks.size and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        return None if self._heard is None or self._heard.endswith(describe(error)) else self._heard

    def _watch(self) -> None:
        with suppress(RuntimeError):
            while not self._store.check(["error"]):
                if self._left.wait(_POLL_SECONDS):
                    return
            self._heard = self._store.get("error").decode()
            self._store.add("heard", 1)
        # No exception can reach a thread that is inside a collective call.
        if self._heard is not None and not self._left.wait(_GRACE_SECONDS):
            print(f"gymverse: {self._heard}", file=sys.stderr, flush=True)
            os._exit(1)
