"""The output folder of an evaluation: its settings, and each episode as it ends."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.storage import first_difference, read_record, write_record, write_whole
from gymverse_envs.rollout.episodes import Episode, as_lines, read_episodes
from gymverse_envs.rollout.prompt import from_format_1

_FORMAT = 2
_MIGRATIONS = {1: lambda settings: settings | {"prompt": from_format_1(settings.get("prompt", {}))}}


class EvaluationFolder:
    """Nothing is written before `begin`, so a run that fails to start leaves the folder as it was."""

    def __init__(self, path: Path) -> None:
        self._path, self._settings_file, self._episodes_file = path, path / "settings.json", path / "episodes.jsonl"
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is a file. Name a folder for the output.")
        self._stored = read_record(self._settings_file, _FORMAT, _MIGRATIONS) if self._settings_file.exists() else None
        if self._stored is None and self._episodes_file.exists():
            raise UsageError(f"{path} holds episodes of unknown settings. Choose another output folder.")

    @property
    def layout(self) -> str | None:
        """The one that the evaluation began in. It goes on in that, unless another is asked for."""
        return (self._stored or {}).get("prompt", {}).get("layout")

    def finished(self, settings: dict[str, Any]) -> list[Episode]:
        """The stored episodes. Those that ended in an error make way for another try."""
        if self._stored is not None and (found := first_difference(self._stored, json.loads(json.dumps(settings)))):
            raise UsageError(
                f"{self._path} holds an evaluation with {found}. "
                "Resume it with the same settings, or choose another output folder."
            )
        stored = read_episodes(self._episodes_file) if self._episodes_file.exists() else []
        return [episode for episode in stored if episode.error is None]

    def begin(self, settings: dict[str, Any], finished: Iterable[Episode]) -> None:
        write_record(self._settings_file, _FORMAT, settings)
        write_whole(self._episodes_file, as_lines(finished))

    def add(self, episode: Episode) -> None:
        with self._episodes_file.open("a", encoding="utf-8") as file:
            file.write(as_lines([episode]))
