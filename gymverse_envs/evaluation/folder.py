"""The output folder of an evaluation: its settings, and each episode as it ends."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.redaction import hidden
from gymverse_envs.core.storage import first_difference, naming, read_record, write_record, write_whole
from gymverse_envs.evaluation.continuing import Key, key_of
from gymverse_envs.rollout.episodes import Episode, as_lines, read_episodes
from gymverse_envs.rollout.prompt import from_format_1

_FORMAT = 3


def _from_format_2(settings: dict[str, Any]) -> dict[str, Any]:
    return settings | {"former_defaults": True, "fingerprints": {}}


def _from_format_1(settings: dict[str, Any]) -> dict[str, Any]:
    return _from_format_2(settings | {"prompt": from_format_1(settings.get("prompt", {}))})


class EvaluationFolder:
    """Hold its lock first. Nothing is written before `begin`, so a run that fails to start leaves it as it was."""

    def __init__(self, path: Path) -> None:
        self._path, self._settings_file, self._episodes_file = path, path / "settings.json", path / "episodes.jsonl"
        self.stored: dict[str, Any] = {}
        """The settings with which the evaluation began. It goes on under those that are not given anew."""
        if self._settings_file.exists():
            self.stored = read_record(self._settings_file, _FORMAT, {1: _from_format_1, 2: _from_format_2})
            if "agent" not in self.stored:
                raise UsageError(f"{self._settings_file} is not an evaluation's. Choose another output folder.")
        elif self._episodes_file.exists():
            raise UsageError(f"{path} holds episodes of unknown settings. Choose another output folder.")
        self._fingerprints: dict[str, list[str]] = self.stored.get("fingerprints", {})
        self._written: list[Episode] | None = None
        """What the episode file holds, once this run has written it."""

    def episodes(self, settings: dict[str, Any]) -> dict[Key, Episode]:
        """The latest record of each stored episode."""
        if self.stored and (found := first_difference(self.stored, json.loads(json.dumps(settings)))):
            raise UsageError(
                f"{self._path} holds an evaluation with {found}. "
                "Resume it with the same settings, or choose another output folder."
            )
        stored = read_episodes(self._episodes_file) if self._episodes_file.exists() else []
        shown = (replace(one, name=hidden(one.name), env_args=hidden(one.env_args)) for one in stored)
        return {key_of(episode): episode for episode in shown}

    def require_unchanged(self, fingerprints: Mapping[str, str], model_files: Sequence[Path]) -> None:
        """Earlier formats have no fingerprints. There, the dates of the model's files must do."""
        changed = [name for name, found in fingerprints.items() if found not in self._fingerprints.get(name, [found])]
        written = self._episodes_file.stat().st_mtime
        if not self._fingerprints and any(file.stat().st_mtime > written + 1 for file in model_files):
            changed = ["the agent"]
        if changed:
            raise UsageError(
                f"{self._path} holds episodes, but {changed[0]} has changed since they were played. Choose another "
                "output folder. If the change cannot affect play, pass --reuse (reuse=True in Python)."
            )

    def require_revisions(self, episodes: Iterable[Episode], revisions: Mapping[str, int]) -> None:
        """One rate must not stand for two revisions of an environment."""
        for episode in episodes:
            if episode.steps and (before := episode.revision or 1) != (now := revisions.get(episode.name, before)):
                raise UsageError(
                    f"{self._path} holds episodes of revision {before} of {episode.name}, which is now at revision "
                    f"{now}. They can still be read, but not added to. Choose another output folder."
                )

    def begin(self, settings: dict[str, Any], fingerprints: Mapping[str, str], episodes: Sequence[Episode]) -> None:
        if not any(episode.steps for episode in episodes):
            self._fingerprints = {}
        self._settings = settings | {"former_defaults": self.stored.get("former_defaults", False)}
        self.save(fingerprints, episodes)

    def add(self, episode: Episode) -> None:
        with naming(self._episodes_file), self._episodes_file.open("a", encoding="utf-8") as file:
            file.write(as_lines([episode]))
        if self._written is not None:
            self._written.append(episode)

    def save(self, fingerprints: Mapping[str, str], episodes: Iterable[Episode]) -> None:
        """Write each episode once. Fingerprints from both before and after play are accepted later."""
        for name, found in fingerprints.items():
            self._fingerprints[name] = list(dict.fromkeys([*self._fingerprints.get(name, ()), found]))
        write_record(self._settings_file, _FORMAT, self._settings | {"fingerprints": self._fingerprints})
        if (listed := list(episodes)) != self._written:
            write_whole(self._episodes_file, as_lines(listed))
            self._written = listed
