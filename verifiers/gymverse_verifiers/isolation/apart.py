"""Call one of the gate's own functions in a new process, so that many runs of the gate use many cores.

A pool from `multiprocessing` would import the user's main script again, or fork a process that has threads.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from gymverse_envs.core import describe
from gymverse_verifiers.verdicts import Failure

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def side_by_side(function: Callable[[_Item], _Result], items: Iterable[_Item], jobs: int) -> Iterator[_Result]:
    """`map` on threads. After an error, nothing new is begun."""
    threads = ThreadPoolExecutor(jobs)
    try:
        yield from threads.map(function, items)
    finally:
        threads.shutdown(cancel_futures=True)


def call_apart(function: Callable[..., _Result], *arguments: Any) -> _Result:
    """Raises `Failure` if the call does, or if the code under test has upset the call in any other way."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import _main; _main()"]
    with tempfile.TemporaryDirectory(prefix="gymverse-", ignore_cleanup_errors=True) as scratch:
        variables = os.environ | {"TMPDIR": scratch}
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables) as process:
            assert process.stdin is not None
            assert process.stdout is not None
            pickle.dump((function, arguments), process.stdin)
            process.stdin.flush()
            answer = process.stdout.read()
    if process.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    if not answer:
        raise RuntimeError(f"The gate's process ended with status {process.returncode}, and no verdict.")
    result, problem = pickle.loads(answer)
    if problem:
        raise Failure(problem)
    return result


def _main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    function, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_die_with_caller, daemon=True).start()
    try:
        answer = function(*arguments), ""
    except Failure as failure:
        answer = None, str(failure)
    except Exception as error:
        answer = None, f"The gate could not make sense of what it answered. {describe(error)}"
    pickle.dump(answer, sys.stdout.buffer)


def _die_with_caller() -> None:
    os.read(0, 1)
    os._exit(1)
