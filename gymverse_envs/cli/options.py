"""Argument parsing that the subcommands share."""

import argparse
import inspect
import json
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from gymverse_envs.core.deadlines import DEFAULT_STEP_TIMEOUT
from gymverse_envs.core.errors import UsageError, suggestion
from gymverse_envs.core.levels import HIGHEST_TOP, check_level
from gymverse_envs.core.redaction import hidden
from gymverse_envs.rollout.prompt import LAYOUTS


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str | None, example: str) -> None:
        super().__init__(
            prog=f"gymverse {name}",
            description=inspect.cleandoc(description or ""),
            epilog=f"example:\n  gymverse {name} {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")

    def add_env_args(self) -> None:
        self.add_argument(
            "--env-arg",
            metavar="KEY=VALUE",
            type=_key_and_value,
            action="append",
            default=[],
            help="an argument for the environment, such as feedback=terse; repeat for more",
        )

    def add_conversation(self) -> None:
        add, switch = self.add_argument, argparse.BooleanOptionalAction
        add(
            "--layout",
            type=str.lower,
            choices=LAYOUTS,
            help="a conversation, or one message (default: as trained, else chat)",
        )
        add("--tools", action=switch, help="offer the environment's commands as tools")
        add("--reasoning", action=switch, help="ask for a thought before each action")
        add("--list-actions", action=switch, help="show the possible actions on each turn, where there is a list")
        add("--history", type=int, help="past observation-action pairs to show, in the window layout")
        add("--prompt", metavar="FILE.py:CLASS", help="your own subclass or instance of Prompt")
        limit = f"the longest that a reset or step may take (default: {DEFAULT_STEP_TIMEOUT:g})"
        add("--step-timeout", metavar="SECONDS", type=float, default=DEFAULT_STEP_TIMEOUT, help=limit)

    def add_address(self, port: int) -> None:
        self.add_argument("--host", default="127.0.0.1", help="beyond loopback it needs a token (default: 127.0.0.1)")
        self.add_argument("--port", type=_port, default=port, help=f"0 takes any free one (default: {port})")
        token = os.environ.get("GYMVERSE_TOKEN") or None
        self.add_argument("--token", default=token, help="what clients must send (default: $GYMVERSE_TOKEN)")

    def read(self, argv: Sequence[str]) -> argparse.Namespace:
        known = [option for action in self._actions for option in action.option_strings]
        refuse_unknown_options(argv, known, self.prog)
        return self.parse_intermixed_args(argv)


def refuse_unknown_options(argv: Sequence[str], known: Iterable[str], prog: str) -> None:
    known = set(known)
    for option in (word.partition("=")[0] for word in argv if word.startswith("--")):
        if option not in known:
            raise UsageError(f"Unknown option {option}.{suggestion(option, sorted(known))} See `{prog} --help`.")


def read_levels(text: str) -> list[int]:
    """Levels as people type them: 3, or 1,5,10, or 1-4."""
    levels: list[int] = []
    for part in filter(None, re.split(r"[\s,;]+", text)):
        if not (match := re.fullmatch(r"(-?[0-9]{1,9})(?:-([0-9]{1,9}))?", part)):
            raise UsageError(f"complexity must be levels, written as 3 or 1,5,10 or 1-4; not {text!r}.")
        first, last = sorted(check_level(int(end)) for end in (match[1], match[2] or match[1]))
        levels += [*range(first, min(last, HIGHEST_TOP)), last]  # what is past every top is refused later, by its own
    return levels


def _port(text: str) -> int:
    if not (re.fullmatch("[0-9]{1,5}", text) and int(text) < 2**16):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)


def _key_and_value(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise argparse.ArgumentTypeError("write it as KEY=VALUE, with no space around the sign")  # it may be a secret
    hidden(value, key)
    try:
        return key, json.loads({"true": "true", "false": "false", "none": "null"}.get(value.lower(), value))
    except ValueError:
        return key, value
