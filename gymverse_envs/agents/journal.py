"""The output folder of an evaluation: its settings, and each episode as it ends."""

import json
from pathlib import Path
from typing import Any

from gymverse_envs.agents.episodes import Episode, as_lines, read_episodes
from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.storage import read_record, write_record, write_whole

_FORMAT = 1


class Journal:
    """Making one only reads the folder, so a run that fails to start leaves it as it was."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self._settings_file = folder / "settings.json"
        self._episodes_file = folder / "episodes.jsonl"
        self._settings = json.loads(json.dumps(settings))
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file. Name a folder for the output.")
        if self._settings_file.exists():
            if found := first_difference(read_record(self._settings_file, _FORMAT), self._settings):
                raise UsageError(
                    f"{folder} holds an evaluation with {found}. "
                    "Resume it with the same settings, or choose another output folder."
                )
        elif self._episodes_file.exists():
            raise UsageError(f"{folder} holds episodes of unknown settings. Choose another output folder.")
        stored = read_episodes(self._episodes_file) if self._episodes_file.exists() else []
        self.finished = [episode for episode in stored if episode.error is None]

    def begin(self) -> None:
        """Episodes that ended in an error make way for another try."""
        write_record(self._settings_file, _FORMAT, self._settings)
        write_whole(self._episodes_file, as_lines(self.finished))

    def add(self, episode: Episode) -> None:
        with self._episodes_file.open("a", encoding="utf-8") as file:
            file.write(as_lines([episode]))


def first_difference(earlier: dict[str, Any], now: dict[str, Any]) -> str:
    """The innermost setting that has changed, with both values; "" if none has."""
    for name, value in now.items():
        if (before := earlier.get(name)) != value:
            if isinstance(before, dict) and isinstance(value, dict) and before.keys() == value.keys():
                return first_difference(before, value)
            return f"{name} {before!r}, not {value!r}"
    return ""
