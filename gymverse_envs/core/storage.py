"""Small stored files: written whole or not at all, and read only in a format that this version knows."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from gymverse_envs.core.errors import UsageError, describe

Migration = Callable[[dict[str, Any]], dict[str, Any]]


@contextmanager
def written_whole(path: Path) -> Iterator[TextIO]:
    """Replace a file in one step, so that a crash leaves the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("w", encoding="utf-8") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    with written_whole(path) as file:
        file.write(text)


def write_record(path: Path, version: int, record: dict[str, Any]) -> None:
    write_whole(path, json.dumps({"format": version, **record}, indent=2) + "\n")


def read_record(path: Path, version: int, migrations: Mapping[int, Migration] | None = None) -> dict[str, Any]:
    """`migrations` turn a record of an earlier format into one of this."""
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        found = record.pop("format")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} cannot be read. {describe(error)}") from None
    if migrations and isinstance(found, int) and found in migrations:
        return migrations[found](record)
    if found != version:
        raise UsageError(f"{path} has format {found!r}, and this version reads {version}. Upgrade GymVerse.")
    return record


def first_difference(earlier: dict[str, Any], now: dict[str, Any]) -> str:
    """The innermost setting that has changed, with both values; "" if none has."""
    for name, value in now.items():
        if (before := earlier.get(name)) != value:
            if isinstance(before, dict) and isinstance(value, dict) and before.keys() == value.keys():
                return first_difference(before, value)
            return f"{name} {before!r}, not {value!r}"
    return ""
