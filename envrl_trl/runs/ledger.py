"""The record of the files that training has written to a folder. No other file is ever replaced or deleted.

A file counts as ours by its content, so the record holds in a copy of the folder, and not for a file that has been
edited. New files are made in a folder of drafts, recorded, and only then moved to their places.
"""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from envrl_trl.runs.checkpoints import TRAINER_STATE_FILE
from envrl_trl.runs.unrecorded import files_of_earlier_run
from gymverse_envs.core import file_digest, naming, read_record, write_record

LEDGER_FILE = "gymverse_files.json"
_FORMAT = 1
_DRAFTS, _READY = ".gymverse-drafts", "ready"


class Ledger:
    """Hold the folder's lock while you use it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.drafts = folder, folder / _DRAFTS
        self._files: dict[str, list[str]] = {}
        self.checkpoints: list[str] = []
        """A digest of each checkpoint of the run, by which it is known even if it has been renamed or moved."""
        self.finished: int | None = None
        """The rollouts after which the run has ended, if it has."""
        if (folder / LEDGER_FILE).exists():
            record = read_record(folder / LEDGER_FILE, _FORMAT)
            self._files, self.checkpoints, self.finished = record["files"], record["checkpoints"], record["finished"]
        else:
            files, self.finished = files_of_earlier_run(folder)
            self._files = {file.relative_to(folder).as_posix(): [_digest(file)] for file in files}

    def recorded(self, pattern: str = "*") -> list[str]:
        """Names that match from the right, as in `Path.match`, and that are still there."""
        return [name for name in self._files if Path(name).match(pattern) and (self._folder / name).is_file()]

    def owns(self, name: str) -> bool:
        path = self._folder / name
        return name in self._files and path.is_file() and not path.is_symlink() and _digest(path) in self._files[name]

    def is_foreign(self, name: str) -> bool:
        return os.path.lexists(self._folder / name) and not self.owns(name)

    def claim(self, names: Iterable[str]) -> None:
        """For files that are known to be ours, whatever they hold now."""
        self._files |= {name: [_digest(self._folder / name)] for name in names}

    def delete(self, names: Iterable[str]) -> None:
        """Those that are ours. A checkpoint first loses the file that marks it as whole."""
        for name in sorted(names, key=lambda name: not name.endswith(TRAINER_STATE_FILE)):
            if self.owns(name):
                (self._folder / name).unlink()
                for parent in Path(name).parents[:-1]:
                    with suppress(OSError):
                        (self._folder / parent).rmdir()
            self._files.pop(name, None)

    def obstacles(self, draft: Path) -> list[str]:
        """The files of others that stand in a draft's way. One that has the very same content does not."""
        return [
            name
            for name, file in _files_in(draft).items()
            if self.is_foreign(name)
            and not ((self._folder / name).is_file() and _digest(self._folder / name) == _digest(file))
        ]

    def publish(self, draft: Path) -> None:
        """Move a draft's files to their places. If that is broken off, `recover` finishes it."""
        files = {name: file for name, file in _files_in(draft).items() if not self.is_foreign(name)}
        for name, file in files.items():
            with file.open("r+b") as opened:
                os.fsync(opened.fileno())
            self._files[name] = [*self._files.get(name, ()), _digest(file)]
        self.save()
        draft.rename(self.drafts / _READY)
        self._move_in()
        self._files |= {name: self._files[name][-1:] for name in files}

    def recover(self) -> None:
        self._move_in()
        shutil.rmtree(self.drafts, ignore_errors=True)

    def save(self) -> None:
        record = {"checkpoints": self.checkpoints, "finished": self.finished, "files": self._files}
        write_record(self._folder / LEDGER_FILE, _FORMAT, record)

    def _move_in(self) -> None:
        files = _files_in(self.drafts / _READY)
        for name in sorted(files, key=lambda name: name.endswith(TRAINER_STATE_FILE)):
            if not self.is_foreign(name):
                (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
                files[name].replace(self._folder / name)
        shutil.rmtree(self.drafts / _READY, ignore_errors=True)


def draft_in(folder: Path, name: str) -> Path:
    return folder / _DRAFTS / name


@contextmanager
def drafting(folder: Path, name: str = "") -> Iterator[Path]:
    """A place to write files for `folder`. What has not been published by the end is thrown away."""
    draft = draft_in(folder, name or secrets.token_hex(4))
    try:
        with naming(folder):
            draft.mkdir(parents=True, exist_ok=True)
            yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.parent.rmdir()


def _files_in(folder: Path) -> dict[str, Path]:
    return {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*")) if file.is_file()}


def _digest(file: Path) -> str:
    return file_digest(file, samples=True)
