"""Find the subcommand through its entry point, run it, and turn a user's mistake into a line and exit status 2."""

import inspect
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import entry_points, version

from gymverse_envs.core.errors import UsageError, suggestion


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(_dispatch, sys.argv[1:] if argv is None else argv)


def guarded(run: Callable[[Sequence[str]], int], argv: Sequence[str]) -> int:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # so that module:callable finds the user's own modules
    try:
        status = run(argv)
        sys.stdout.flush()
        return status
    except UsageError as error:
        print(f"gymverse: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return 141
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        print(f"gymverse: {error.filename} cannot be used: {error.strerror}. Choose another path.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("gymverse: interrupted.", file=sys.stderr)
        return 130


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
