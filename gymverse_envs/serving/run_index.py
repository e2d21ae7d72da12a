"""A run as the viewer follows it: which files it has now, in the order in which they were played."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gymverse_envs.core.errors import UsageError
from gymverse_envs.rollout.episodes import Episode
from gymverse_envs.serving.episode_file import EpisodeFile, Key, Row
from gymverse_envs.serving.run_log import RunLog, stamp_of
from gymverse_envs.serving.run_story import RunStory
from gymverse_envs.serving.run_summary import RunSummary

_PATTERNS = ("*.jsonl", "episodes/*.jsonl", "evaluations/*.jsonl")
_MOST_PROBLEMS = 5


class RunIndex:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise UsageError(f"There is no episode file or folder at {path}.")
        self._path, self._is_folder = path, path.is_dir()
        self._log = RunLog(path)
        self.story = RunStory(path)
        self.files: list[EpisodeFile] = []
        """Oldest first."""
        self.is_read = False

    def catch_up(self, seconds: float) -> bool:
        """Read what is new, for about that long. Returns whether all of it has been read."""
        deadline = time.monotonic() + seconds
        self._list_files()
        self._log.catch_up()
        # The first screen needs the evaluations and the newest episodes.
        urgent_last = sorted(self.files, key=lambda file: file.moment is not None and file.moment.stage != "training")
        self.is_read = all(file.read_on(deadline) for file in reversed(urgent_last))
        return self.is_read

    def _list_files(self) -> None:
        """Forget those that have gone or have been written anew."""
        folder, paths = self._path.parent, [self._path]
        if self._is_folder:
            folder, paths = self._path, [path for pattern in _PATTERNS for path in self._path.glob(pattern)]
        kept = {file.path: file for file in self.files if not file.is_replaced()}
        files = (kept.get(path) or EpisodeFile(folder, path.relative_to(folder).as_posix()) for path in paths)
        self.files = sorted(files, key=lambda file: (file.moment.order if file.moment else (0, 0), file.name))

    def rows(self) -> list[Row]:
        return [row for file in self.files for row in file.rows]

    def episode(self, key: Key) -> tuple[Row | None, Episode] | None:
        return next((file.episode(key) for file in self.files if file.name == key.file), None)

    def summary(self, env: str = "") -> dict[str, Any]:
        problems = list(filter(None, [*(file.problem for file in self.files), self._log.problem]))
        if not self._path.exists():
            problems.append(f"{self._path.name} is no longer there.")
        figures = RunSummary((file.tallies for file in self.files), self._log, env).to_dict()
        has_pool = bool(stamp_of(self.story.path))
        return figures | {"is_read": self.is_read, "has_pool": has_pool, "problems": problems[:_MOST_PROBLEMS]}


def index_runs(paths: Sequence[Path]) -> dict[str, RunIndex]:
    """By name. Runs are named by as many of the last parts of their paths as it takes to tell them apart."""
    runs = {path.resolve(): RunIndex(path) for path in paths}
    depth = 1
    while len({path.parts[-depth:] for path in runs}) < len(runs):
        depth += 1
    return {Path(*path.parts[-depth:]).as_posix(): index for path, index in runs.items()}
