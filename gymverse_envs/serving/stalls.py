"""Keep clients that stall in mid-request from using up the server's threads."""

import resource
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

THREADS = 1024
_MOST_RECEIVING = THREADS // 2
_SECONDS_TO_SEND = 60
_MOST_FILES = 2**14

_receiving: dict[int, tuple[socket.socket, float]] = {}
"""The threads that wait for the rest of a request, the one that has waited longest first."""
_lock = threading.Lock()


class PatientWorker(ThreadWorker):
    """Hangs up on a client that takes too long over its request, and on the slowest ones when too many are at it."""

    def handle(self, conn: Any) -> Any:
        with _lock:
            _receiving[threading.get_ident()] = conn.sock, time.monotonic()
        _hang_up_on_stalled()
        try:
            if not (keeps_open := super().handle(conn)):
                with suppress(OSError):  # or the worker's main thread would wait for this client to close its end
                    conn.sock.shutdown(socket.SHUT_RD)
            return keeps_open
        finally:
            received()

    def notify(self) -> None:
        super().notify()
        _hang_up_on_stalled()


def received() -> None:
    """The request on this thread has come in whole."""
    with _lock:
        _receiving.pop(threading.get_ident(), None)


def allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard % 2**63, _MOST_FILES)), hard))


def _hang_up_on_stalled() -> None:
    with _lock:
        while _receiving:
            thread, (connection, began) = next(iter(_receiving.items()))
            if len(_receiving) <= _MOST_RECEIVING and time.monotonic() < began + _SECONDS_TO_SEND:
                return
            del _receiving[thread]
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
