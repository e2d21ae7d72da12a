"""Errors that are the user's to fix, and the wording that they share."""

import difflib
import shlex
import sys
from collections.abc import Collection, Iterable
from importlib.util import find_spec

from gymverse_envs.core.redaction import redacted


class UsageError(ValueError):
    """A mistake in what was asked for. The message names the cause and the fix."""


class MissingExtraError(UsageError, ImportError):
    """An optional dependency is not installed."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise with the install command unless all of `modules` are installed."""
    for module in modules:
        if find_spec(module) is None:
            # This very Python has GymVerse, so pip fetches only what the extra adds.
            command = shlex.join([sys.executable, "-m", "pip", "install", f"gymverse[{extra}]"])
            raise MissingExtraError(f"{purpose} needs {module}, which is not installed. Run: {command}")


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean …?" with the nearest of `known`, or nothing if none is near."""
    spellings = {option.lower(): option for option in known}
    nearest = difflib.get_close_matches(name.lower(), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]}?" if nearest else ""


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in tuple(choices):
        raise UsageError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """Return `value` as an int if it is a whole number in range. NumPy's integers count; booleans do not."""
    if not isinstance(value, bool) and hasattr(value, "__index__"):
        number: int = value.__index__()
        if number >= least and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise UsageError(f"{name} must be a whole number {bounds}, not {value!r}.")


def describe(error: BaseException) -> str:
    """An exception on one line, without secrets."""
    return " ".join(redacted(f"{type(error).__name__}: {error}").split())
