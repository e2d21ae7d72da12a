"""One episode file that may be growing: a row of figures for each line, and totals of those rows."""

import json
import re
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gymverse_envs.core.errors import describe
from gymverse_envs.core.outcome import is_off_scale
from gymverse_envs.rollout.episodes import Episode
from gymverse_envs.serving.tallies import Moment, Tallies, Tally

BAD_LINE = (ValueError, LookupError, TypeError, OverflowError, RecursionError)

_TRAINERS_NAME = re.compile(r"(?:gymverse-)*(before|warm-start|rollout|rl)-([0-9]+)\.jsonl")
_KEY = re.compile(r"(.+):([0-9]{1,18}):([0-9a-f]{1,8})")
_MARK_BYTES = 256


class Key(NamedTuple):
    """Names an episode in an address. With the checksum, it never names another that has taken its place."""

    file: str
    offset: int
    checksum: int

    def __str__(self) -> str:
        return f"{self.file}:{self.offset}:{self.checksum:x}"

    @classmethod
    def read(cls, text: str) -> "Key | None":
        found = _KEY.fullmatch(text)
        return cls(found[1], int(found[2]), int(found[3], 16)) if found else None


class Row(NamedTuple):
    file: str
    offset: int
    checksum: int
    number: int
    """Its line in the file."""
    stage: str
    rollout: int | None
    env: str
    level: int
    seed: int
    group: int | None
    task_index: int | None
    task_type: str | None
    turns: int
    reward: float
    score: float | None
    outcome: str

    @property
    def key(self) -> Key:
        return Key(self.file, self.offset, self.checksum)


class EpisodeFile:
    def __init__(self, folder: Path, name: str) -> None:
        self.path, self.name = folder / name, name
        self.moment = _moment_in(self.path.name)
        self.rows: list[Row] = []
        self.tallies: Tallies = defaultdict(Tally)
        self.problem = ""
        self._read = self._lines = self._inode = 0
        self._mark = b""

    def is_replaced(self) -> bool:
        """Whether the file no longer holds what was read from it."""
        if not self._read:
            return False
        try:
            with self.path.open("rb") as file:
                file.seek(self._read - len(self._mark))
                return self.path.stat().st_ino != self._inode or file.read(len(self._mark)) != self._mark
        except OSError:
            return True

    def read_on(self, deadline: float) -> bool:
        """Returns whether it came to the end in time."""
        try:
            with self.path.open("rb") as file:
                if not self._read:
                    self._inode, self.problem = self.path.stat().st_ino, ""
                file.seek(self._read)
                for line in file:
                    if not self._take(line):
                        break
                    if time.monotonic() > deadline:
                        return False
        except FileNotFoundError:  # a run may delete its older files
            pass
        except OSError as error:
            self.problem = f"{self.name} cannot be read: {error.strerror}."
        return True

    def episode(self, key: Key) -> tuple[Row | None, Episode] | None:
        """Its row is None if reading has not come that far."""
        row = find(self.rows, key)
        try:
            with self.path.open("rb") as file:
                file.seek(row.offset if row else key.offset)
                line = file.readline()
            return (row, Episode._from_dict(json.loads(line))) if _checksum(line) == key.checksum else None
        except (OSError, *BAD_LINE):
            return None

    def _take(self, line: bytes) -> bool:
        """Returns False for a line that is still being written."""
        try:
            if line.strip():
                self._add(line)
        except BAD_LINE as error:
            if not line.endswith(b"\n"):
                return False
            problem = f"Line {self._lines + 1} of {self.name} is not an episode. {describe(error):.200}"
            self.problem = self.problem or problem
        self._read, self._mark = self._read + len(line), (self._mark + line)[-_MARK_BYTES:]
        self._lines += line.endswith(b"\n")
        return True

    def _add(self, line: bytes) -> None:
        record = json.loads(line)
        rewards = [step["reward"] for step in record["steps"]]
        episode, reward = Episode._from_dict(record | {"steps": []}), float(sum(rewards))
        if not abs(reward) < float("inf"):
            raise ValueError(f"Its reward is {reward}.")
        moment = self.moment or Moment(None, "evaluation")
        if episode.rollout is not None:
            moment = Moment(episode.rollout + 1, "training")
        row = Row(
            file=self.name,
            offset=self._read,
            checksum=_checksum(line),
            number=self._lines + 1,
            stage=moment.stage,
            rollout=moment.rollout,
            env=sys.intern(episode.name),
            level=episode.complexity,
            seed=episode.seed,
            group=episode.group,
            task_index=episode.task_index,
            task_type=episode.task_type and sys.intern(episode.task_type),
            turns=len(rewards),
            reward=reward,
            score=episode.score,
            outcome=outcome_of(episode),
        )
        self.rows.append(row)
        tally = self.tallies[moment, row.env, row.level]
        tally.count(row.outcome, reward, row.turns, episode.repeat or 0)
        if episode.success_is_inferred:
            tally.has_part_credit |= any(rewards)
            tally.is_off_scale |= is_off_scale(rewards)


def find(rows: Sequence[Row], key: Key) -> Row | None:
    """An evaluation that ends writes its file anew, in another order, so a line may have moved."""
    alike = [row for row in rows if row.checksum == key.checksum and row.file == key.file]
    return min(alike, key=lambda row: row.offset != key.offset, default=None)


def outcome_of(episode: Episode) -> str:
    return "error" if episode.error else "won" if episode.success else "truncated" if episode.truncated else "lost"


def _checksum(line: bytes) -> int:
    return zlib.crc32(line.rstrip())


def _moment_in(name: str) -> Moment | None:
    """The trainer's files count rollouts from 0, and evaluations by the rollouts that came before them."""
    if not (found := _TRAINERS_NAME.fullmatch(name)):
        return None
    return Moment(int(found[2]) + 1, "training") if found[1] == "rollout" else Moment(int(found[2]), found[1])
