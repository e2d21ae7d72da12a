"""Stored files: written by one process at a time, whole or not at all, and read only in a known format."""

import glob
import json
import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from gymverse_envs.core.errors import UsageError, describe
from gymverse_envs.core.redaction import hidden, without_known

Migration = Callable[[dict[str, Any]], dict[str, Any]]

_DRAFT = ".gymverse-draft"


@contextmanager
def held(path: Path, is_folder: bool = False, waits: bool = False) -> Iterator[None]:
    """Keep other writers from a file or a folder. A thread may hold it again while it does."""
    from filelock import FileLock, Timeout

    folder, name = (path, "") if is_folder else (path.parent, f".{path.name}")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.resolve() / f"{name}.gymverse-lock", is_singleton=True)
    try:
        lock.acquire(timeout=-1 if waits else 0)
    except Timeout:
        raise UsageError(f"Another run is writing to {path}. Wait for it, or choose another place.") from None
    try:
        if lock.lock_counter == 1:  # these are what a killed writer has left
            for draft in folder.glob(f"{glob.escape(name) or '.*'}.{'?' * 8}{_DRAFT}"):
                draft.unlink()
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):
                os.unlink(lock.lock_file)
        lock.release()


@contextmanager
def written_whole(path: Path, binary: bool = False) -> Iterator[IO[Any]]:
    """Replace a file in one step, so that a crash or a full disk leaves the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}{_DRAFT}")
    try:
        with naming(path, draft), draft.open("xb" if binary else "x", encoding=None if binary else "utf-8") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def naming(path: Path, draft: Path | None = None) -> Iterator[None]:
    """The error of a failed write does not say which file it was."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise


def write_whole(path: Path, text: str) -> None:
    with written_whole(path) as file:
        file.write(text)


def json_line(record: object) -> str:
    """An environment or a model may have echoed a secret."""
    return without_known(json.dumps(record)) + "\n"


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
    earlier = hidden(earlier)  # an earlier version may have stored a secret
    for name, value in now.items():
        if (before := earlier.get(name)) != value:
            if isinstance(before, dict) and isinstance(value, dict) and before.keys() == value.keys():
                return first_difference(before, value)
            return f"{name} {before!r}, not {value!r}"
    return ""
