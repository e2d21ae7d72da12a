"""What the loop remembers. It lives in the pool's notes, and so in each checkpoint, and is shown as evolve.json."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from generated_envs.synthesis import Results, tally
from gymverse_envs import Episode

if TYPE_CHECKING:
    from envrl_trl import Pool

_NOTES = "evolve"
_GIVEN = {"kind": "given", "parent": "", "reason": "", "summary": "", "certificate": "", "round": 0, "calibration": {}}


def success_by_env(metrics: Mapping[str, float]) -> dict[str, float]:
    """From what the trainer logs for an evaluation."""
    return {found[1]: rate for name, rate in metrics.items() if (found := re.fullmatch("eval_env/(.+)/success", name))}


class Story:
    def __init__(self, pool: "Pool", period: int) -> None:
        self._pool = pool
        lists: dict[str, Any] = {"rounds": [], "written": {}, "histories": {}, "rejoined": {}, "open": {}, "closed": {}}
        self._notes = notes = pool.notes.setdefault(_NOTES, {"period": period, "start": None, **lists})
        self.period: int = notes["period"]
        self.rounds: list[dict[str, Any]] = notes["rounds"]
        self.written: dict[str, dict[str, Any]] = notes["written"]
        """By name, all that passed the gate, whether or not it has joined."""
        self.rejoined: dict[str, int] = notes["rejoined"]

    @staticmethod
    def is_in(pool: "Pool") -> bool:
        return _NOTES in pool.notes

    @property
    def results(self) -> dict[str, Results]:
        """Of the last period that has ended."""
        return {name: Results.from_dict(record) for name, record in self._notes["closed"].items()}

    def history(self, name: str) -> list[dict[str, Any]]:
        return self._notes["histories"].get(name, [])

    def add_episodes(self, episodes: Iterable[Episode]) -> None:
        episodes, stored = list(episodes), self._notes["open"]
        results = {name: Results.from_dict(stored[name]) for name in {one.name for one in episodes} & stored.keys()}
        tally(results, episodes)
        stored |= {name: results[name].to_dict() for name in sorted(results)}

    def end_period(self, rollout: int) -> None:
        self._notes |= {"closed": self._notes["open"], "open": {}}
        for name, results in self.results.items():
            entry: dict[str, float] = {"rollout": rollout, "episodes": results.episodes, "level": results.level}
            entry |= {"success": round(results.rate, 4), "progress": round(results.progress, 4)}
            self._notes["histories"].setdefault(name, []).append(entry)

    def begin_round(self, rollout: int) -> None:
        changes: dict[str, Any] = {"admitted": [], "retired": [], "rejoined": [], "rejected": []}
        rest = {"tokens": {"prompt": 0, "completion": 0}, "problem": "", "held_out": None}
        self.rounds.append({"round": len(self.rounds) + 1, "began": rollout, **changes, **rest})

    def add_evaluation(self, rollout: int, metrics: Mapping[str, float]) -> None:
        held_out = {"success": metrics.get("eval_success_rate"), "by_env": success_by_env(metrics)}
        if self.rounds:
            self.rounds[-1]["held_out"] = held_out
        else:
            self._notes["start"] = {"rollout": rollout, "held_out": held_out}

    def outcomes(self) -> dict[str, str]:
        """What became of each written environment, as the writer is told."""
        told = {name: written["obstacle"] for name, written in self.written.items()}
        for name in self.written.keys() & self._pool.keys():
            member = self._pool[name]
            rates = ", ".join(f"{one['success']:.0%} at level {one['level']}" for one in self.history(name)[-3:])
            told[name] = f"It joined at level {member.first_level}." + f" Then the agent won {rates}." * bool(rates)
            told[name] += f" It was retired. {member.reason}" * bool(member.reason)
        return told

    def to_dict(self, rollouts: int) -> dict[str, Any]:
        environments = [
            {"name": name}
            | {key: self.written.get(name, _GIVEN)[key] for key in _GIVEN}
            | {"joined": member.joined, "left": member.left, "why_left": member.reason, "fault": member.fault}
            | {"first_level": member.first_level if name in self.written else 0, "history": self.history(name)}
            for name, member in self._pool.items()
        ]
        head = {"rollouts": rollouts, "period": self.period, "start": self._notes["start"]}
        return head | {"rounds": self.rounds, "environments": environments}
