"""The gate's end of a process that runs code under test. Whatever that code does comes back as data or a `Fault`.

Requests and answers are lines of JSON on a socket, apart from the process's output, which is never read as an answer.
"""

import json
import math
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, NoReturn

from gymverse_verifiers.isolation import sandbox
from gymverse_verifiers.subjects import Subject
from gymverse_verifiers.verdicts import excerpt

_MAX_ANSWER_BYTES = 32 << 20
_KEPT_OUTPUT_BYTES = 4000
_GRACE_SECONDS = 2
_LOADING_FACTOR = 6
_ARGUMENTS = ["-P", "-u", "-m", "gymverse_verifiers.hosts.serve"]


@dataclass(frozen=True)
class Confinement:
    sandbox: bool
    timeout: float
    """Seconds for one reset, step or move."""
    deadline: float = math.inf
    """When everything must be over, by `time.monotonic`."""


class Fault(Exception):
    """The code under test raised, or, if `fatal`, its process is lost. The message reads on from "It"."""

    def __init__(self, message: str, fatal: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal


class Worker:
    """Starts at once and loads in the background, so that several can get ready side by side."""

    def __init__(self, role: str, subject: Subject, confinement: Confinement, hash_seed: int) -> None:
        self.hash_seed = hash_seed
        self.output = b""
        self.alive = True
        self._confinement = confinement
        self._output_bytes = 0
        self._unread = bytearray()
        self._ticket = 0
        self._loaded: list[Any] = []
        self._socket, theirs = socket.socketpair()
        # A folder of its own, so that an environment cannot leave a note for its solver there.
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        variables = {"PYTHONHASHSEED": str(hash_seed)}
        options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "start_new_session": True}
        with theirs:
            options["stdin"] = theirs.fileno()
            if confinement.sandbox:
                self._process = sandbox.start(_ARGUMENTS, subject.files, variables, **options)
            else:
                variables = {**os.environ, **variables, "TMPDIR": self._scratch.name}
                self._process = subprocess.Popen([sys.executable, *_ARGUMENTS], env=variables, **options)
        assert self._process.stdout is not None
        self._pipe = self._process.stdout.fileno()
        self._poll = select.poll()
        for source in (self._socket, self._pipe):
            self._poll.register(source, select.POLLIN)
        limits = sandbox.LIMITS if confinement.sandbox else {}
        self._send("load", _LOADING_FACTOR, {"role": role, "subject": asdict(subject), "limits": limits})

    def loaded(self) -> Any:
        """Wait for what the host found on loading."""
        if not self._loaded:
            try:
                self._loaded = [*self._answers(), None]
            except Fault as fault:
                self._lose(str(fault))
        return self._loaded[0]

    def stream(self, operation: str, /, *, slow: bool = False, **arguments: Any) -> Iterator[Any]:
        """The host's answers, as they come. Read them all before asking again."""
        self.loaded()
        self._send(operation, _LOADING_FACTOR if slow else 1, arguments)
        return self._answers()

    def call(self, operation: str, /, **arguments: Any) -> Any:
        answers = list(self.stream(operation, **arguments))
        return answers[0] if answers else None

    def close(self) -> None:
        if self.alive:
            self.alive = False
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.__exit__(None, None, None)
            self._socket.close()
            self._scratch.cleanup()

    def _send(self, operation: str, factor: int, arguments: dict[str, Any]) -> None:
        if not self.alive:
            raise Fault("had already ended its process", fatal=True)
        self._ticket += 1
        self._seconds = self._confinement.timeout * factor
        self._socket.settimeout(self._seconds + _GRACE_SECONDS)
        with suppress(OSError):  # waiting for the answer finds out why
            self._socket.sendall(json.dumps([self._ticket, operation, self._seconds, arguments]).encode() + b"\n")

    def _answers(self) -> Iterator[Any]:
        for _ in range(_MAX_ANSWER_BYTES):
            line = self._line()
            try:
                ticket, kind, value = json.loads(line)
            except (ValueError, TypeError, RecursionError):
                ticket = kind = None
            if ticket != self._ticket or kind not in ("item", "last", "end", "error"):
                self._lose(f"wrote {excerpt(line.decode(errors='replace'))} into the gate's own channel")
            if kind == "error":
                raise Fault(str(value)[:2000])
            if kind != "end":
                yield value
            if kind != "item":
                return

    def _line(self) -> bytearray:
        give_up = min(time.monotonic() + self._seconds + _GRACE_SECONDS, self._confinement.deadline)
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            if searched > _MAX_ANSWER_BYTES:
                self._lose(f"gave an answer of over {_MAX_ANSWER_BYTES >> 20} MiB")
            left = give_up - time.monotonic()
            ready = dict(self._poll.poll(1000 * left)) if left > 0 else {}
            if not ready:
                self._lose("used up the time allowed in all" if give_up == self._confinement.deadline else self._hang())
            if self._pipe in ready:
                self._read_output()
            if self._socket.fileno() in ready:
                self._receive()
        line = self._unread[:end]
        del self._unread[: end + 1]
        return line

    def _receive(self) -> None:
        with suppress(OSError):
            if data := self._socket.recv(1 << 16):
                self._unread += data
                return
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_SECONDS)
        status = self._process.returncode
        if status is None:
            self._lose("closed the gate's own channel")
        if select.select([self._pipe], [], [], 0)[0]:
            self._read_output()
        if status in (-signal.SIGALRM, 128 + signal.SIGALRM):
            self._lose(self._hang())
        said = self.output.decode(errors="replace").strip()[-300:]
        self._lose(f"ended its process early, with status {status}" + (f", after printing {said!r}" if said else ""))

    def _read_output(self) -> None:
        data = os.read(self._pipe, 1 << 16)
        if not data:
            with suppress(KeyError):
                self._poll.unregister(self._pipe)
        self.output = (self.output + data)[-_KEPT_OUTPUT_BYTES:]
        self._output_bytes += len(data)
        if self._confinement.sandbox and self._output_bytes > sandbox.OUTPUT_BYTES:
            self._lose(f"flooded its output with over {sandbox.OUTPUT_BYTES >> 20} MiB")

    def _hang(self) -> str:
        stack = self.output.decode(errors="replace").rpartition("most recent call first")[2]
        places = re.findall(r'File "[^"]*?([^"/]+)", (line \d+ in \S+)', stack)[:3]
        where = "; ".join(f"{file}, {line}" for file, line in places)
        return f"hung: no answer in {self._seconds:g} s" + (f" (at {where})" if where else "")

    def _lose(self, message: str) -> NoReturn:
        self.close()
        raise Fault(message, fatal=True)
