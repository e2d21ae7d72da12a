"""What a run must remember beyond weights and optimiser: levels, whose turn it is, and what it has seen."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from envrl_trl.algorithms.curriculum import Curriculum
from envrl_trl.algorithms.objective import EntropyControl
from envrl_trl.algorithms.planning import GroupScheduler, RolloutError, RowOrder, training_seeds
from envrl_trl.config import EnvRLConfig
from envrl_trl.runs.checkpoints import STATE_FILE
from envrl_trl.runs.metrics import scores_by_env
from envrl_trl.runs.pool import Pool
from gymverse_envs import Episode, Score
from gymverse_envs.agents import has_solver
from gymverse_envs.core import hidden, read_record, write_record
from gymverse_envs.rollout import EnvPool, EpisodeSpec, from_format_1

_FORMAT = 5
_WINLESS_ROLLOUTS = 5
_NEW_IN_FORMAT_3 = {
    **{"top_p": 1.0, "top_k": 0, "top_entropy_quantile": 1.0, "entropy_coef": 0.0, "use_adaptive_entropy": False},
    **{"entropy_coef_min": 0.0, "entropy_coef_max": 1.0, "entropy_coef_delta": 0.005, "entropy_target": 0.2},
    **{"penalize": "refused", "router_aux_loss_coef": 0.0, "dynamics_placebo": False},
    **{"shuffle_dataset": True, "reward_weights": None},
}
"""What earlier runs did, for the options that they lacked."""


@dataclass(frozen=True)
class Evaluation:
    stage: str
    """One of before, warm start and rl."""
    rollouts: int
    score: Score
    seen_in_training: float
    """The share of its episodes whose instance training had met by then."""


@dataclass
class WarmStartProgress:
    batches: int = 0
    losses: list[float] = field(default_factory=list)
    """The first and the latest."""
    is_over: bool = False


class RunState:
    def __init__(self, pool: Pool, args: EnvRLConfig) -> None:
        self.pool, self._args = pool, args
        self.curriculum = Curriculum(
            levels={},
            up=args.curriculum_up,
            down=args.curriculum_down,
            patience=args.curriculum_patience,
            lowest=args.min_complexity,
            tops={},
            window=args.curriculum_window if args.curriculum else 1,
        )
        self._drawn: dict[str, int] = {}
        """The levels of the rollout in play."""
        self.level_metrics: dict[str, int] = {}
        self.evaluations: list[Evaluation] = []
        self._scheduler = GroupScheduler({})
        self._rows = RowOrder(args.seed if args.data_seed is None else args.data_seed, args.shuffle_dataset)
        self._seen: set[str] = set()
        self.warm_start, self.entropy = WarmStartProgress(), EntropyControl(args.entropy_coef)
        self.head_losses: dict[str, float] = {}
        self._winless: dict[str, int] = {}
        self._former_defaults: dict[str, Any] = {}
        self.follow_pool()

    def follow_pool(self) -> dict[str, float]:
        """Take in who has joined and left. Returns the weights of those that play."""
        if not (weights := self.pool.weights()):
            raise RolloutError("Every environment of the pool has been retired.")
        self._scheduler.reweigh(weights)
        for name in weights:
            if level := self.pool[name].first_level:
                self.curriculum.levels.setdefault(name, level)
                self.curriculum.tops[name] = self.pool.highest_level(name)
        return weights

    def next_groups(self, rng: Random) -> list[EpisodeSpec]:
        self.follow_pool()
        groups = self._args.episodes_per_rollout // self._args.num_generations
        names, levels = self._scheduler.deal(groups, self._args.envs_per_rollout), self.curriculum.levels
        self._drawn = {name: self.curriculum.draw(name, rng) for name in dict.fromkeys(names) if name in levels}
        self.level_metrics = {f"env/{name}/complexity": levels[name] for name in self._drawn}
        self.level_metrics |= {f"env/{name}/played_complexity": level for name, level in self._drawn.items()}
        return self.specs(names, rng)

    def specs(self, names: Sequence[str], rng: Random) -> list[EpisodeSpec]:
        return [
            EpisodeSpec(
                pool,
                seed,
                self._drawn.get(pool.name) or self.curriculum.levels.get(pool.name, 0),
                self._rows.next(pool.name, pool.num_tasks) if pool.task_set else None,
            )
            for pool, seed in zip(map(self.pool.env, names), training_seeds(rng, len(names)), strict=True)
        ]

    def see(self, episodes: Sequence[Episode]) -> None:
        self._seen.update(episode.instance for episode in episodes if episode.steps)

    def record_results(self, episodes: Sequence[Episode]) -> list[str]:
        """Move the levels. Returns advice on environments without a win for long, each time that span has doubled."""
        advice = []
        with_signal = {episode.name for episode in episodes if any(step.advantage for step in episode.steps)}
        # A level is better moved by the episodes that ended well than not at all.
        for name, score in scores_by_env([episode for episode in episodes if episode.error is None]).items():
            value = score.successes / score.episodes if self._args.curriculum_metric == "success" else score.mean_reward
            is_current = self._drawn.get(name) == self.curriculum.levels.get(name)
            if self._args.curriculum and value is not None and is_current:
                self.curriculum.record(name, value)
            is_learning = score.successes or (self.pool.env(name).task_set and name in with_signal)
            self._winless[name] = span = 0 if is_learning else self._winless.get(name, 0) + 1
            if span % _WINLESS_ROLLOUTS == 0 and (span // _WINLESS_ROLLOUTS).bit_count() == 1:
                advice.append(self._advice(self.pool.env(name), span, score))
        return advice

    def _advice(self, pool: EnvPool, span: int, score: Score) -> str:
        args, level = self._args, self.curriculum.levels.get(pool.name, 1)
        remedies = {
            "raise max_completion_length if replies are cut off, since most are invalid": (score.valid_rate or 0) < 0.5,
            "start lower, with min_complexity or the entry's complexity": level > 1,
            f"imitate its solver first, with {'more ' * bool(args.warm_start_episodes)}warm_start_episodes": (
                has_solver(pool)
            ),
            'pay for progress (in our environments, the argument reward="dense")': not score.mean_reward,
            "use a stronger model": True,
        }
        return (
            f"{pool.name} has had no win in {span} rollouts, so RL learns little or nothing there. "
            f"You could {'; or '.join(remedy for remedy, applies in remedies.items() if applies)}."
        )

    def add_evaluation(self, stage: str, rollouts: int, episodes: Sequence[Episode]) -> Evaluation:
        seen = sum(episode.instance in self._seen for episode in episodes) / len(episodes)
        self.evaluations.append(Evaluation(stage, rollouts, Score.of(episodes), seen))
        return self.evaluations[-1]

    def save(self, folder: Path, settings: dict[str, Any]) -> None:
        record = {
            "settings": settings,
            "levels": self.curriculum.levels,
            "streaks": self.curriculum.streaks,
            "pool": self.pool.to_dict(),
            "revisions": {name: self.pool.env(name).revision for name in self.pool.weights()},
            "owed": self._scheduler.owed,
            "rows_dealt": self._rows.dealt,
            "winless": self._winless,
            "head_losses": self.head_losses,
            "warm_start": asdict(self.warm_start),
            "entropy": asdict(self.entropy),
            "former_defaults": self._former_defaults,
            "seen": sorted(self._seen),
            "evaluations": [asdict(evaluation) for evaluation in self.evaluations],
        }
        write_record(folder / STATE_FILE, _FORMAT, record)

    def restore(self, record: dict[str, Any]) -> None:
        record = record | hidden(
            {name: record[name] for name in ("levels", "streaks", "owed", "revisions")}
        )  # names may be addresses
        for pool in map(self.pool.env, self.pool.weights()) if self._args.process_index == 0 else ():
            if (before := record["revisions"].get(pool.name, 1)) != pool.revision:
                warnings.warn(
                    f"This run played revision {before} of {pool.name}, and goes on with revision {pool.revision}. "
                    "Its results from before and after do not compare.",
                    stacklevel=2,
                )
        self.head_losses, self.warm_start = record["head_losses"], WarmStartProgress(**record["warm_start"])
        self.entropy, self._rows.dealt = EntropyControl(**record["entropy"]), record["rows_dealt"]
        self._winless, self._former_defaults = record["winless"], record["former_defaults"]
        self.curriculum.levels, self.curriculum.streaks = record["levels"], record["streaks"]
        self._scheduler.owed, self._seen = record["owed"], set(record["seen"])
        for item in record["evaluations"]:
            score = item["score"] | {"confidence_interval": tuple(item["score"]["confidence_interval"])}
            self.evaluations.append(Evaluation(**item | {"score": Score(**score)}))


def read_state(checkpoint: Path) -> dict[str, Any]:
    migrations = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3, 4: _from_format_4}
    return read_record(checkpoint / STATE_FILE, _FORMAT, migrations)


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """`former_defaults` holds the run's value of each option whose default has changed since, or that is new."""
    added = {"require_signal": False, "dynamics_limit": 0.0}
    settings = record["settings"] | added | {"replace_groups": True, "imitation alone": False}
    settings["prompt"] = from_format_1(settings["prompt"])
    former = {name: settings[name] for name in ("sp_coef", "id_coef", "warm_start_heads", *added)}
    former["prompt_layout"] = "window"
    return _from_format_2(record | {"settings": settings, "winless": {}, "head_losses": {}, "former_defaults": former})


def _from_format_2(record: dict[str, Any]) -> dict[str, Any]:
    added = {"warm_start_mistakes": 0.0}
    record = record | {
        "settings": record["settings"] | _NEW_IN_FORMAT_3 | added,
        "entropy": {"coef": 0.0},
        "rows_dealt": {},
        "former_defaults": record["former_defaults"] | added | {"router_aux_loss_coef": 0.0},
        "warm_start": {"is_over": bool(record["settings"]["warm_start_episodes"])},
    }
    return _from_format_3(record)


def _from_format_3(record: dict[str, Any]) -> dict[str, Any]:
    settings = record["settings"] | {"curriculum_window": 1}
    former = {name: settings[name] for name in ("curriculum_window", "max_complexity")}
    former = record["former_defaults"] | former
    return _from_format_4(record | {"settings": settings, "revisions": {}, "former_defaults": former})


def _from_format_4(record: dict[str, Any]) -> dict[str, Any]:
    return record | {"pool": {"members": [], "notes": {}}}
