"""The environments that a run trains on. A callback can add to them and retire from them between rollouts."""

import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gymverse_envs import Episode, UsageError
from gymverse_envs.adapters import is_data_file
from gymverse_envs.core import check_level_of, hidden, json_line, suggestion
from gymverse_envs.rollout import Entry, EnvPool, distinct, is_same, load_entries, spec_of

if TYPE_CHECKING:
    from envrl_trl.config import EnvRLConfig

_RUN = "{output_dir}"


@dataclass(frozen=True, kw_only=True)
class Member:
    name: str
    entry: dict[str, Any] | None = None
    """What it is loaded from on resuming; None if it was among the trainer's `envs`."""
    first_level: int = 0
    on_probation: bool = False
    joined: int = 0
    left: int | None = None
    """The rollouts that had been played when it joined, and when it was retired."""
    reason: str = ""
    """Why it was retired."""
    share: float = 1.0
    """The part of its weight with which it plays."""
    fault: dict[str, Any] | None = field(default=None, repr=False)
    """The episode that ended its probation, as it stands in an episode file."""


class Pool(Mapping[str, Member]):
    """Every environment that the run has had, by name. It is part of each checkpoint.

    With several processes, the first one's pool counts: the others take it over before each rollout.
    """

    def __init__(self, envs: Sequence[EnvPool], args: "EnvRLConfig", rollouts_played: Callable[[], int]) -> None:
        self.episodes: list[Episode] = []
        """Those of the latest rollout."""
        self.notes: dict[str, Any] = {}
        """For a callback's own state, which must be JSON. It is saved and restored with the pool."""
        self._members = {env.name: Member(name=env.name, first_level=_starting_level(env, args)) for env in envs}
        self._envs = {env.name: env for env in envs}
        self._args, self._now = args, rollouts_played

    def __getitem__(self, name: str) -> Member:
        return self._members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    @property
    def active(self) -> list[str]:
        return [name for name, member in self._members.items() if member.left is None]

    def add(self, entry: Entry, *, complexity: int | None = None, on_probation: bool = False) -> list[str]:
        """Train on an entry from the next rollout on, and return its environments' names.

        An environment on probation is retired at its first error, and that rollout's episodes of it are not trained on.
        An entry that is there already stays as it is, so that a callback may repeat itself in a resumed run.
        """
        stored, joining = _storable(entry), {}
        for env in (envs := self._load(stored)):
            if env.name in self._members:
                if not is_same(self.env(env.name), env):
                    raise UsageError(
                        f'The pool has another {env.name}. Give this one a name: {{"id": ..., "name": ...}}.'
                    )
                continue
            level = _starting_level(env, self._args, complexity)
            joining[env.name] = Member(
                name=env.name, entry=stored, first_level=level, on_probation=on_probation, joined=self._now()
            )
        self._members |= joining
        self._envs |= {env.name: env for env in envs if env.name in joining}
        return [env.name for env in envs]

    def retire(self, name: str, *, share: float = 0.0, reason: str = "") -> None:
        """From the next rollout on, it plays with only this share of its weight."""
        member = self._named(name)
        if not 0 <= share <= 1:
            raise UsageError(f"share must be a number from 0 to 1, not {share!r}.")
        if not share and self.weights().keys() <= {name}:
            raise UsageError(f"{name} is the last environment that plays. Add another before you retire it.")
        left = self._now() if member.left is None else member.left
        self._members[name] = replace(member, left=left, share=share, reason=reason)

    def rejoin(self, name: str) -> None:
        """A retired environment plays with its whole weight again, at the level that it had reached."""
        self._members[name] = replace(self._named(name), left=None, share=1.0, reason="", fault=None)

    def env(self, name: str) -> EnvPool:
        if name not in self._envs:  # one that no longer plays is not loaded on resuming
            self._envs = {env.name: env for env in self._load(self._named(name).entry)} | self._envs
        if name not in self._envs:
            raise UsageError(f"This run trained on {name}, which {self[name].entry} no longer holds. Put it back.")
        return self._envs[name]

    def weights(self) -> dict[str, float]:
        """Of those that play."""
        return {name: one.share * self.env(name).weight for name, one in self._members.items() if one.share}

    def highest_level(self, name: str) -> int:
        """How far the curriculum may take it."""
        return highest_level(self.env(name), self._args)

    def retire_faulty(self, episodes: Sequence[Episode]) -> set[str]:
        """End the probation of those that had an error, and return their names."""
        faults = {one.name: one for one in reversed(episodes) if one.error and self[one.name].on_probation}
        for name, episode in faults.items():
            if self[name].fault is None:
                reason = f"It failed at seed {episode.seed}. {episode.error}"
                fault = json.loads(json_line(episode.to_dict()))
                self._members[name] = replace(self[name], left=self._now(), share=0.0, reason=reason, fault=fault)
                if self._args.process_index == 0:
                    warnings.warn(f"{name} is retired. {reason}", stacklevel=2)
        return set(faults)

    def adopt(self, members: Mapping[str, Member]) -> None:
        self._members = dict(members)

    def close(self) -> None:
        for env in self._envs.values():
            env.close()

    def to_dict(self) -> dict[str, Any]:
        """An entry inside the run's folder is stored as such, so that the folder can be moved."""
        inside = os.path.abspath(self._args.output_dir)
        members = [asdict(_moved(member, inside, _RUN)) for member in self._members.values()]
        return {"members": members, "notes": self.notes}

    def restore(self, record: Mapping[str, Any], run: Path) -> None:
        given = {name: member for name, member in self._members.items() if member.entry is None}
        stored = (_moved(Member(**one), _RUN, os.path.abspath(run)) for one in record["members"])
        self._members = given | {member.name: member for member in stored}
        self.notes = record["notes"]

    def _named(self, name: str) -> Member:
        if name not in self._members:
            raise UsageError(f"The pool has no environment named {name!r}.{suggestion(str(name), self._members)}")
        return self._members[name]

    def _load(self, entry: Any) -> list[EnvPool]:
        return distinct(load_entries([entry], raw_replies=self._args.raw_replies, step_timeout=self._args.step_timeout))


def highest_level(env: EnvPool, args: "EnvRLConfig") -> int:
    return min(env.top, args.max_complexity or env.top)


def _starting_level(env: EnvPool, args: "EnvRLConfig", chosen: int | None = None) -> int:
    level, highest = first_level(env, args, chosen), highest_level(env, args)
    if level and args.curriculum and not args.min_complexity <= level <= highest:
        raise UsageError(
            f"{env.name} starts at complexity {level}, outside min_complexity {args.min_complexity} to "
            f"max_complexity {highest}. Change one of them."
        )
    return level


def first_level(env: EnvPool, args: "EnvRLConfig", chosen: int | None = None) -> int:
    name = "complexity" if chosen is not None or "complexity" in env.kwargs else "min_complexity"
    level = env.kwargs.get("complexity", args.min_complexity) if chosen is None else chosen
    return check_level_of(env.name, env.top, level, name) if env.complexity else 0


def _storable(entry: Entry) -> dict[str, Any]:
    """As JSON from which a resumed run, or another process, loads the same environment."""
    spec = spec_of(entry)
    target = spec.get("id")
    if isinstance(target, os.PathLike):
        spec["id"] = target = os.fspath(target)
    if "<" not in (name := getattr(target, "__qualname__", "<")):
        spec = {"name": name} | spec | {"id": f"{target.__module__}:{name}"}
    try:
        stored: dict[str, Any] = json.loads(json.dumps(spec))
    except (TypeError, ValueError):
        raise UsageError(
            "An entry that joins later is stored in checkpoints. Give it as an id, or as a class or function at the "
            "top of a module, with kwargs that are JSON."
        ) from None
    if hidden(stored) != stored:
        raise UsageError("An entry that joins later is stored in checkpoints, so it cannot hold a secret.")
    if is_data_file(target):
        raise UsageError("A data file cannot join later. Give it to the trainer among envs.")
    return stored


def _moved(member: Member, old: str, new: str) -> Member:
    if member.entry and member.entry["id"].startswith(old + os.sep):
        return replace(member, entry=member.entry | {"id": new + member.entry["id"].removeprefix(old)})
    return member
