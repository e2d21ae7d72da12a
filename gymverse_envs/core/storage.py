"""Small stored files: written whole or not at all, and read only in a format that this version knows."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from gymverse_envs.core.errors import UsageError, describe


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


def read_record(path: Path, version: int) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        found = record.pop("format")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} cannot be read. {describe(error)}") from None
    if found != version:
        raise UsageError(f"{path} has format {found!r}, and this version reads {version}. Upgrade GymVerse.")
    return record
