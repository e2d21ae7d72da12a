"""A worker's main program: load one host, then answer the gate's requests."""

import faulthandler
import inspect
import json
import os
import resource
import signal
import socket
import sys
import sysconfig
import traceback
from pathlib import Path
from typing import Any

import gymverse_envs
import gymverse_verifiers
from gymverse_envs.core import describe
from gymverse_verifiers.hosts.environment import ContractError, EnvironmentHost
from gymverse_verifiers.hosts.pack import PackHost
from gymverse_verifiers.hosts.policy import PolicyHost
from gymverse_verifiers.hosts.solver import SolverHost
from gymverse_verifiers.subjects import Subject

_HOSTS = {"environment": EnvironmentHost, "solver": SolverHost, "policy": PolicyHost, "pack": PackHost}
_NOT_THEIRS = (
    *gymverse_envs.__path__,
    *gymverse_verifiers.__path__,
    os.path.join(sysconfig.get_path("stdlib"), "importlib"),
    "<",
)


class Server:
    def __init__(self) -> None:
        self._channel = socket.socket(fileno=os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._host: Any = self
        # The alarm prints where the code hangs and ends the process, even if the gate itself is gone.
        faulthandler.register(signal.SIGALRM, all_threads=False, chain=True)

    def load(self, role: str, subject: dict[str, Any], limits: dict[str, int]) -> Any:
        for name, most in limits.items():
            resource.setrlimit(getattr(resource, name), (most, most))
        sys.path[:] = dict.fromkeys([*subject["import_path"], *sys.path])
        self._host = _HOSTS[role](Subject(**subject))
        return self._host.facts

    def run(self) -> None:
        for line in self._channel.makefile("rb"):
            self._ticket, operation, self._seconds, arguments = json.loads(line)
            signal.setitimer(signal.ITIMER_REAL, self._seconds)
            try:
                result = getattr(self._host, operation)(**arguments)
                if inspect.isgenerator(result):
                    for item in result:
                        self._say("item", item)
                    self._say("end", None)
                else:
                    self._say("last", result)
            except BaseException as error:
                self._say("error", _explain(error))
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _say(self, kind: str, value: object) -> None:
        signal.setitimer(signal.ITIMER_REAL, self._seconds)
        self._channel.sendall(json.dumps([self._ticket, kind, value]).encode() + b"\n")


def _explain(error: BaseException) -> str:
    while isinstance(error, gymverse_envs.UsageError) and error.__cause__:
        error = error.__cause__
    traceback.clear_frames(error.__traceback__)  # after a MemoryError, this makes room to speak
    if isinstance(error, ContractError):
        return str(error)
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_NOT_THEIRS)
    ]
    places = "; ".join(f"{Path(frame.filename).name}, line {frame.lineno}: {frame.line}" for frame in frames[-3:])
    if isinstance(error, MemoryError):
        what = "ran out of memory"
    else:
        what = f"{'tried to exit with' if isinstance(error, SystemExit) else 'raised'} {describe(error)[:500]}"
    return what + (f" (at {places})" if places else "")


if __name__ == "__main__":
    Server().run()
