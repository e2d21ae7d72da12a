"""Find the subcommand through its entry point, run it, and turn a user's mistake into a line and exit status 2."""

import errno
import inspect
import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import entry_points, version

from gymverse_envs.core.errors import UsageError, suggestion
from gymverse_envs.core.redaction import redacted

_SECONDS_TO_END = 1.0
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main(argv: Sequence[str] | None = None) -> int:
    return as_program(_dispatch) if argv is None else guarded(_dispatch, argv)


def as_program(run: Callable[[Sequence[str]], int]) -> int:
    """For a command that has its process to itself."""
    sys.excepthook = lambda *error: sys.stderr.write(redacted("".join(traceback.format_exception(*error))))
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.fileno(), warn_on_full_buffer=False)
    threading.Thread(target=_end_after_interrupt, args=(heard, told), daemon=True).start()
    return guarded(run, sys.argv[1:])


def _end_after_interrupt(heard: socket.socket, _: socket.socket) -> None:
    """Ctrl-C ends the program even if a library swallows it or waits for a thread. No file is ever half replaced."""
    while signal.SIGINT not in heard.recv(4096):
        pass
    time.sleep(_SECONDS_TO_END)
    os._exit(130)


def guarded(run: Callable[[Sequence[str]], int], argv: Sequence[str]) -> int:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # so that module:callable finds the user's own modules
    try:
        status = run(argv)
        sys.stdout.flush()
        return status
    except UsageError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return _fail("interrupted.", 130)
    except BrokenPipeError:
        _drop_output()
        return 141
    except OSError as error:
        if error.errno in _NO_ROOM:
            if error.filename is None:
                _drop_output()
            return _fail(f"{error.filename or 'The output'} cannot be written: {error.strerror}. Make room for it.", 2)
        if error.filename is None:
            raise
        return _fail(f"{error.filename} cannot be used: {error.strerror}. Choose another path.", 2)


def _fail(message: str, status: int) -> int:
    with suppress(OSError):
        print(f"gymverse: {redacted(message)}", file=sys.stderr)
    return status


def _drop_output() -> None:
    """Or the flush at exit fails again."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(argv: Sequence[str]) -> int:
    commands = entry_points(group="gymverse.commands")
    name = argv[0] if argv else "--help"
    if name == "--version":
        print(version("gymverse"))
    elif name in ("-h", "--help"):
        print("usage: gymverse SUBCOMMAND [options]\n")
        for command in sorted(commands, key=lambda command: command.name):
            summary = (inspect.getdoc(command.load()) or "").partition("\n")[0]
            print(f"  {command.name:<12}{summary}")
        print("\nEach takes --help. Example: gymverse eval GymVerse/Logic-v0 --agent random")
    elif name in commands.names:
        return commands[name].load()(argv[1:])
    else:
        choices = ", ".join(sorted(commands.names))
        raise UsageError(f"Unknown subcommand {name!r}.{suggestion(name, commands.names)} Choose from: {choices}.")
    return 0
