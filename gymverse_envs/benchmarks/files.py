"""Where a benchmark's data lies, and what is made from it: once on disk, and once in each process."""

import hashlib
import json
import os
import shutil
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self
from weakref import WeakValueDictionary

from gymverse_envs.core.deadlines import untimed
from gymverse_envs.core.errors import UsageError, describe

Location = str | PathLike[str]


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "gymverse")
    return as_path(os.environ.get("GYMVERSE_CACHE") or usual)


def as_path(location: object) -> Path:
    if not isinstance(location, str | PathLike):
        raise UsageError(f"A file or folder is given as a path, not as {location!r}.")
    return Path(location).expanduser().absolute()


def files_in(given: Location | Sequence[Location], pattern: str) -> list[Path]:
    """The files named, and in sorted order those that match the pattern in or under the folders named."""
    files = []
    for path in map(as_path, given if isinstance(given, list | tuple) and given else [given]):
        found = sorted(path.rglob(pattern)) if path.is_dir() else [Stamp.of(path).path]
        if not found:
            raise UsageError(f"{path} holds no {pattern} file.")
        files += found
    return list(dict.fromkeys(files))


def data_folder(name: str, given: Location | None) -> Path:
    return cache_folder() / name if given is None else as_path(given)


def missing_data(what: str, folder: Path, name: str) -> UsageError:
    return UsageError(
        f"{what} cannot be found in {folder}. `gymverse data {name}` downloads the data to {cache_folder() / name}, "
        "where it is looked for unless another folder is named."
    )


class Stamp(NamedTuple):
    """A file as it is now. It differs once the file has changed."""

    path: Path
    size: int
    modified: int

    @classmethod
    def of(cls, location: Location) -> Self:
        path = as_path(location)
        if not path.is_file():
            raise UsageError(f"There is no file {path}.")
        status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)


class Shared:
    """Data that is only read. `of` gives all callers the same object, and a copy or a pickle holds only its key."""

    _alive: ClassVar[WeakValueDictionary[Any, Any]] = WeakValueDictionary()
    _opening = threading.RLock()
    _key: tuple[Hashable, ...]

    @classmethod
    def of(cls, *key: Hashable) -> Self:
        with untimed(), cls._opening:
            if (found := cls._alive.get((cls, key))) is None:
                found = cls._alive[cls, key] = cls(*key)
                found._key = key
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, self._key


def built_once(kind: str, version: int, recipe: object, build: Callable[[Path], None]) -> Path:
    """The cache's folder for a recipe. One process fills it while the others wait, and it appears whole."""
    digest = hashlib.sha256(json.dumps(recipe, default=str).encode()).hexdigest()[:16]
    folder = cache_folder() / "built" / f"{kind}-v{version}-{digest}"
    from filelock import FileLock  # kept out of `import gymverse_envs`

    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with untimed(), FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                draft = folder.with_suffix(".part")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                try:
                    build(draft)
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    return folder


def read_json_lines(path: Path, read: Callable[[Any], Any], shape: str) -> Iterator[Any]:
    """What `read` makes of each line. It raises on a line that does not have the `shape`."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    record = read(json.loads(line.encode(errors="surrogateescape").decode()))
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                    raise UsageError(
                        f"Line {number} of {path} is not {shape}, in JSON Lines and UTF-8. {describe(error):.200}"
                    ) from None
                yield record
