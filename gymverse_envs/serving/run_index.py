"""A run's episodes as the viewer needs them: a few figures for each, and its place in a file that may be growing."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from gymverse_envs.core.errors import UsageError, describe
from gymverse_envs.core.outcome import is_off_scale
from gymverse_envs.core.storage import read_record
from gymverse_envs.rollout.episodes import METRICS_FILE, METRICS_FORMAT, Episode

_PATTERNS = ("*.jsonl", "episodes/*.jsonl", "evaluations/*.jsonl")
_MARK_BYTES = 256
_LISTED = ("format", "env_id", "name", "seed", "complexity", "success", "truncated", "error", "rollout")


class Row(NamedTuple):
    file: str
    offset: int
    env: str
    level: int
    outcome: str
    rollout: int | None
    turns: int
    reward: float
    has_part_credit: bool
    is_off_scale: bool
    """These two are false where the environment says which episodes are won."""


@dataclass
class _File:
    identity: int
    read: int = 0
    lines: int = 0
    mark: bytes = b""
    """What was read last. If the file no longer has it there, it was written anew."""
    rows: list[Row] = field(default_factory=list)
    problem: str = ""


class RunIndex:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise UsageError(f"There is no episode file or folder at {path}.")
        self._path = path
        self._folder = path if path.is_dir() else path.parent
        self._files: dict[str, _File] = {}

    def catch_up(self, seconds: float) -> bool:
        """Read what is new, for about that long. Returns whether all of it has been read."""
        deadline = time.monotonic() + seconds
        paths = [found for pattern in _PATTERNS for found in sorted(self._path.glob(pattern))]
        names = [str(path.relative_to(self._folder)) for path in (paths if self._path.is_dir() else [self._path])]
        self._files = {name: self._files.get(name) or _File(0) for name in names}
        for name in names:
            try:
                if not self._read_on(name, deadline):
                    return False
            except OSError as error:  # such as a run that deletes its older files
                self._files[name] = _File(0, problem=f"{name} cannot be read: {error.strerror}.")
        return True

    def rows(self) -> Iterable[Row]:
        return (row for file in self._files.values() for row in file.rows)

    def episode(self, name: str, offset: int) -> dict[str, Any] | None:
        if name not in self._files:
            return None
        try:
            with (self._folder / name).open("rb") as file:
                file.seek(offset)
                return Episode._from_dict(json.loads(file.readline(), parse_constant=lambda _: 0.0)).to_dict()
        except (OSError, ValueError, LookupError, TypeError, OverflowError):
            return None

    def summary(self) -> dict[str, Any]:
        rows, problems = list(self.rows()), [file.problem for file in self._files.values() if file.problem]
        played = [row for row in rows if row.outcome != "error"]
        trained = [row for row in rows if row.rollout is not None]
        along, place = ("rollout", attrgetter("rollout")) if trained else ("level", attrgetter("level"))
        # As in a report, there is no rate where an episode was lost, or where the rewards do not tell a win.
        unclear = {row.env for row in played if row.is_off_scale}
        unclear |= {row.env for row in played if row.has_part_credit} - {r.env for r in played if r.outcome == "won"}
        gaps = {(row.env, place(row)) for row in trained or rows if row.outcome == "error"}
        whole = [row for row in trained or rows if (row.env, place(row)) not in gaps]
        known = [row for row in whole if row.env not in unclear]
        charts = [
            _chart("Success", along, _means(known, lambda row: (row.env, place(row), row.outcome == "won"))),
            _chart("Reward", along, _means(whole, lambda r: (r.env, place(r), r.reward if r.env in unclear else None))),
            _chart("Level", along, _means(trained, lambda row: (row.env, row.rollout, row.level or None))),
            _chart("Turns", along, _means([] if trained else whole, lambda row: (row.env, row.level, row.turns))),
        ]
        try:
            charts.append(_chart("Loss of the dynamics heads", "rollout", self._head_losses()))
        except (UsageError, LookupError, TypeError, AttributeError) as error:
            problems.append(f"{METRICS_FILE} cannot be read. {describe(error)}")
        return {
            "name": self._path.resolve().name,
            "episodes": len(rows),
            "errors": len(rows) - len(played),
            "wins": sum(row.outcome == "won" for row in played),
            "has_rate": bool(rows) and len(played) == len(rows) and not unclear,
            "envs": sorted({row.env for row in rows}),
            "charts": [chart for chart in charts if chart["series"]],
            "problems": problems[:5],
        }

    def _head_losses(self) -> dict[str, list[tuple[int, float]]]:
        losses = defaultdict(list)
        if (self._path / METRICS_FILE).is_file():
            for logs in read_record(self._path / METRICS_FILE, METRICS_FORMAT)["history"]:
                for name, value in logs.items():
                    if name.startswith("dynamics/") and name.endswith("_loss") and abs(value) < float("inf"):
                        losses[name.removeprefix("dynamics/")].append((logs["step"] - 1, value))
        return losses

    def _read_on(self, name: str, deadline: float) -> bool:
        path, known = self._folder / name, self._files[name]
        with path.open("rb") as file:
            file.seek(known.read - len(known.mark))
            if (identity := path.stat().st_ino) != known.identity or file.read(len(known.mark)) != known.mark:
                known = self._files[name] = _File(identity)
                file.seek(0)
            for line in file:
                try:
                    known.rows += [_row(name, known.read, json.loads(line))] if line.strip() else []
                except (ValueError, LookupError, TypeError, RecursionError) as error:
                    if not line.endswith(b"\n"):  # it is still being written
                        break
                    problem = f"Line {known.lines + 1} of {name} is not an episode. {describe(error):.200}"
                    known.problem = known.problem or problem
                known.read, known.mark = known.read + len(line), line[-_MARK_BYTES:]
                known.lines += line.endswith(b"\n")
                if time.monotonic() > deadline:
                    return False
        return True


def _row(file: str, offset: int, record: dict[str, Any]) -> Row:
    steps = record["steps"]
    episode = Episode._from_dict({name: record[name] for name in _LISTED if name in record} | {"steps": []})
    outcome = "error" if episode.error else "won" if episode.success else "truncated" if episode.truncated else "lost"
    reward = round(sum(step["reward"] for step in steps), 4)
    if not abs(reward) < float("inf"):
        raise ValueError(f"Its reward is {reward}.")
    rewards = [step["reward"] for step in steps] if record.get("success_is_inferred") else []
    figures = outcome, episode.rollout, len(steps), reward, any(rewards), is_off_scale(rewards)
    return Row(file, offset, sys.intern(episode.name), episode.complexity, *figures)


def _means(rows: Iterable[Row], point: Callable[[Row], tuple[str, Any, Any]]) -> dict[str, list[tuple[int, float]]]:
    sums: dict[tuple[str, int], list[float]] = defaultdict(lambda: [0.0, 0])
    for name, x, y in map(point, rows):
        if y is not None:
            total = sums[name, x]
            total[0] += y
            total[1] += 1
    series = defaultdict(list)
    for (name, x), (amount, count) in sorted(sums.items()):
        series[name].append((x, round(amount / count, 4)))
    return series


def _chart(title: str, along: str, series: dict[str, list[tuple[int, float]]]) -> dict[str, Any]:
    return {"title": title, "along": along, "series": [{"name": name, "points": one} for name, one in series.items()]}
