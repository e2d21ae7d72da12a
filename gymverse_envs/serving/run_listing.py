"""A run's episodes as a list: filtered, searched, and cut into pages that stay put while the run grows."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from gymverse_envs.serving.episode_file import BAD_LINE, EpisodeFile, Key, Row, find

PAGE_SIZE = 50

_EPISODE_TEXTS = ("name", "env_id", "task", "task_type", "final_observation", "error", "unplayed_response")
_STEP_TEXTS = ("observation", "response", "action")


class Filters(NamedTuple):
    """Each is the text that a field of a row must have. An empty one lets every row through."""

    env: str = ""
    stage: str = ""
    rollout: str = ""
    outcome: str = ""

    def of(self, rows: list[Row]) -> list[Row]:
        for name, wanted in self._asdict().items():
            if wanted:
                rows = [row for row in rows if str(getattr(row, name)) == wanted]
        return rows


@dataclass
class _Progress:
    checked: int = 0
    found: list[Row] = field(default_factory=list)


class Search:
    """A number finds a seed or a task. Anything else is looked for in the episodes' text, whatever its case."""

    def __init__(self, phrase: str) -> None:
        self._phrase = phrase.lower()
        # A line that lacks the phrase need not be parsed, unless JSON may have spelled the phrase otherwise.
        is_literal = json.dumps(self._phrase) == f'"{self._phrase}"'
        self._bytes = self._phrase.encode() if is_literal else b""
        self._progress: WeakKeyDictionary[EpisodeFile, _Progress] = WeakKeyDictionary()

    def rows(self, files: Sequence[EpisodeFile], seconds: float) -> tuple[list[Row], bool]:
        """What has been found after about that much more searching, and whether that is all."""
        if self._phrase.isdecimal():
            rows = (row for file in files for row in file.rows)
            return [row for row in rows if self._phrase in (str(row.seed), str(row.task_index))], True
        deadline = time.monotonic() + seconds
        is_all = all(self._search_on(file, deadline) for file in reversed(files))
        return [row for file in files if file in self._progress for row in self._progress[file].found], is_all

    def _search_on(self, file: EpisodeFile, deadline: float) -> bool:
        progress = self._progress.setdefault(file, _Progress())
        try:
            with file.path.open("rb") as lines:
                for row in file.rows[progress.checked :]:
                    lines.seek(row.offset)
                    if self._is_in(lines.readline()):
                        progress.found.append(row)
                    progress.checked += 1
                    if time.monotonic() > deadline:
                        return False
        except (OSError, *BAD_LINE):  # the file has gone or changed, which the index will see
            pass
        return True

    def _is_in(self, line: bytes) -> bool:
        if self._bytes not in line.lower():
            return False
        record = json.loads(line)
        texts = [*map(record.get, _EPISODE_TEXTS), *(one.get(name) for one in record["steps"] for name in _STEP_TEXTS)]
        return any(isinstance(text, str) and self._phrase in text.lower() for text in texts)


def page_of(rows: Sequence[Row], top: str, is_complete: bool) -> dict[str, Any]:
    """The page of `rows`, which are oldest first, that begins with the episode `top` and goes back in time."""
    newest_first = rows[::-1]
    anchor = find(rows, key) if (key := Key.read(top)) else None
    start = newest_first.index(anchor) if anchor else 0
    is_missing = bool(top) and not anchor
    shown = [] if is_missing and not is_complete else newest_first[start : start + PAGE_SIZE]
    return {
        "total": len(rows),
        "start": start,
        "rows": list(map(shown_row, shown)),
        "newer": str(newest_first[start - PAGE_SIZE].key) if start > PAGE_SIZE else "",
        "older": str(newest_first[start + PAGE_SIZE].key) if shown and start + PAGE_SIZE < len(rows) else "",
        "is_complete": is_complete,
        "has_moved": is_missing and is_complete,
    }


def shown_row(row: Row) -> dict[str, Any]:
    """The seed is text, since JavaScript would round a large number."""
    return row._asdict() | {"key": str(row.key), "seed": str(row.seed)}
