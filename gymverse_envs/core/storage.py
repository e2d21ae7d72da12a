"""Small stored files: written whole or not at all, and read only in a format that this version knows."""

import json
from pathlib import Path
from typing import Any

from gymverse_envs.core.errors import UsageError, describe


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a crash leaves the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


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
