"""A time limit on calls into an environment, and a way to break into one that hangs."""

import ctypes
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from gymverse_envs.core.errors import UsageError

DEFAULT_STEP_TIMEOUT = 300.0
_GRACE_SECONDS = 10
_current = threading.local()


class HangError(UsageError):
    """An environment did not answer in time, and the run cannot go on without it."""


class _Interrupt(BaseException):
    """Not an `Exception`, which the environment might catch."""


def check_timeout(seconds: object) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
        raise UsageError(f"step_timeout must be a number of seconds above 0, not {seconds!r}.")
    return float(seconds)


class Timer:
    """Times one call at a time, on the thread that makes it. Any thread may look at it."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.deadline = seconds, math.inf

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self.deadline

    def start(self) -> None:
        _current.timer, self.deadline = self, time.monotonic() + self.seconds

    def stop(self) -> None:
        _current.timer, self.deadline = None, math.inf


@contextmanager
def untimed() -> Iterator[None]:
    """For long work that is done once, such as building an index. The call's time starts anew afterwards."""
    if timer := getattr(_current, "timer", None):
        timer.stop()
    try:
        yield
    finally:
        if timer:
            timer.start()


class Watchdog:
    """Raises `HangError` from a call that takes too long. The call stays on its thread, as an environment may need."""

    def __init__(self, seconds: float) -> None:
        self._timer, self._name = Timer(seconds), ""
        self._left = threading.Event()

    def __enter__(self) -> Self:
        self._thread = threading.get_ident()
        self._by_signal = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
        if self._by_signal:
            self._former_handler = signal.signal(signal.SIGVTALRM, self._on_signal)
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()
        if self._by_signal and callable(self._former_handler):  # the system's own would end us on a late signal
            signal.signal(signal.SIGVTALRM, self._former_handler)

    @contextmanager
    def calling(self, name: str) -> Iterator[None]:
        self._name = name
        self._count_processor_time(min(self._timer.seconds, 1.0))
        self._timer.start()
        try:
            yield
        except _Interrupt:
            raise HangError(self._complaint()) from None
        finally:
            self._timer.stop()
            self._count_processor_time(0)

    def _count_processor_time(self, interval: float) -> None:
        """While a regular expression runs away, no other thread gets a turn, but this signal is still heard."""
        if self._by_signal:
            signal.setitimer(signal.ITIMER_VIRTUAL, interval, interval)

    def _on_signal(self, *_: object) -> None:
        if self._timer.is_overdue:
            raise _Interrupt

    def _watch(self) -> None:
        while not self._left.wait(min(self._timer.seconds / 4, 1.0)):
            if time.monotonic() > self._timer.deadline + _GRACE_SECONDS:  # it is inside code that nothing interrupts
                print(f"gymverse: {self._complaint()}", file=sys.stderr, flush=True)
                os._exit(2)
            if self._timer.is_overdue and self._by_signal:
                signal.pthread_kill(self._thread, signal.SIGVTALRM)
            elif self._timer.is_overdue:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread), ctypes.py_object(_Interrupt))

    def _complaint(self) -> str:
        return (
            f"{self._name} hangs: a reset or step took over {self._timer.seconds:g} seconds. Mend it, or raise "
            'step_timeout. If it waits on I/O, set its metadata["waits_on_io"], and a hang costs only one episode.'
        )
