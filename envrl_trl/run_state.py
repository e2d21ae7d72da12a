"""What a run must remember beyond weights and optimiser: levels, whose turn it is, and what it has seen."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any

from envrl_trl.curriculum import Curriculum
from envrl_trl.metrics import scores_by_env
from envrl_trl.planning import Rota, training_seeds
from gymverse_envs import Episode, Score, UsageError
from gymverse_envs.agents.evaluation import Trial
from gymverse_envs.agents.journal import first_difference
from gymverse_envs.agents.sources import Source
from gymverse_envs.core.levels import check_level
from gymverse_envs.core.storage import read_record, write_record

STATE_FILE = "envrl_state.json"
_FORMAT = 1


@dataclass(frozen=True)
class Evaluation:
    stage: str
    """One of before, warm start and rl."""
    rollouts: int
    score: Score
    seen_in_training: float
    """The share of its episodes whose instance training had met by then."""


def first_level(source: Source, args: Any) -> int:
    return check_level(source.kwargs.get("complexity", args.min_complexity)) if source.complexity else 0


class RunState:
    def __init__(self, sources: Sequence[Source], args: Any) -> None:
        self._sources = {source.name: source for source in sources}
        self._args = args
        levels = {source.name: first_level(source, args) for source in sources if source.complexity}
        for name, level in levels.items():
            if args.curriculum and not args.min_complexity <= level <= args.max_complexity:
                raise UsageError(
                    f"{name} starts at complexity {level}, outside min_complexity {args.min_complexity} to "
                    f"max_complexity {args.max_complexity}. Change one of them."
                )
        self.curriculum = Curriculum(
            levels=levels,
            up=args.curriculum_up,
            down=args.curriculum_down,
            patience=args.curriculum_patience,
            lowest=args.min_complexity,
            highest=args.max_complexity,
        )
        self.evaluations: list[Evaluation] = []
        self._rota = Rota({source.name: source.weight for source in sources})
        self._seen: set[str] = set()

    def next_groups(self, rng: Random) -> list[Trial]:
        groups = self._args.episodes_per_rollout // self._args.num_generations
        return self.trials(self._rota.deal(groups, self._args.envs_per_rollout), rng)

    def trials(self, names: Sequence[str], rng: Random) -> list[Trial]:
        return [
            Trial(self._sources[name], seed, self.curriculum.levels.get(name, 0))
            for name, seed in zip(names, training_seeds(rng, len(names)), strict=True)
        ]

    def see(self, episodes: Sequence[Episode]) -> None:
        self._seen.update(episode.instance for episode in episodes if episode.steps)

    def move_levels(self, episodes: Sequence[Episode]) -> None:
        for name, score in scores_by_env(episodes).items():
            value = score.success_rate if self._args.curriculum_metric == "success" else score.mean_reward
            if self._args.curriculum and value is not None:
                self.curriculum.record(name, value)

    def add_evaluation(self, stage: str, rollouts: int, episodes: Sequence[Episode]) -> Evaluation:
        seen = sum(episode.instance in self._seen for episode in episodes) / len(episodes)
        self.evaluations.append(Evaluation(stage, rollouts, Score.of(episodes), seen))
        return self.evaluations[-1]

    def save(self, folder: Path, settings: dict[str, Any]) -> None:
        record = {
            "settings": settings,
            "levels": self.curriculum.levels,
            "streaks": self.curriculum.streaks,
            "owed": self._rota.owed,
            "seen": sorted(self._seen),
            "evaluations": [asdict(evaluation) for evaluation in self.evaluations],
        }
        write_record(folder / STATE_FILE, _FORMAT, record)

    def load(self, folder: Path, settings: dict[str, Any]) -> None:
        record = read_record(folder / STATE_FILE, _FORMAT)
        if found := first_difference(record["settings"], settings):
            raise UsageError(
                f"{folder} was trained with {found}. "
                "Resume with the same settings, or start a new run with the checkpoint as its model."
            )
        self.curriculum.levels, self.curriculum.streaks = record["levels"], record["streaks"]
        self._rota.owed, self._seen = record["owed"], set(record["seen"])
        self.evaluations = [Evaluation(**item | {"score": Score(**item["score"])}) for item in record["evaluations"]]
