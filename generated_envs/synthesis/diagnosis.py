"""What a run's episodes say of each environment: how far the agent has come, and where it goes wrong."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple, Self

from gymverse_envs import Episode
from gymverse_envs.agents import SolverAgent, has_solver
from gymverse_envs.core import without_known
from gymverse_envs.rollout import EnvPool, EpisodeSpec, Trajectory, play_episodes

MASTERED, OUT_OF_REACH = 0.8, 0.2
LEAST_EPISODES = 8

_LOST_KEPT, _TURNS_KEPT = 4, 12
_OPENING_CHARACTERS, _TURN_CHARACTERS = 3000, 300

Standing = Literal["mastered", "learning", "out of reach", "hardly played"]


@dataclass
class Counts:
    episodes: int = 0
    wins: int = 0
    groups: int = 0
    differing: int = 0
    """The groups whose episodes were not all paid alike. RL learns only from those."""

    @property
    def rate(self) -> float:
        return self.wins / self.episodes


class LostEpisode(NamedTuple):
    seed: int
    task: int | None
    level: int
    opening: str
    actions: Sequence[str]
    answers: Sequence[str]

    @classmethod
    def of(cls, episode: Episode) -> Self:
        answers = [*(step.observation for step in episode.steps[1:]), episode.final_observation]
        return cls(
            episode.seed,
            episode.task_index,
            episode.complexity,
            without_known(episode.steps[0].observation)[:_OPENING_CHARACTERS],
            [without_known(step.action)[:_TURN_CHARACTERS] for step in episode.steps[:_TURNS_KEPT]],
            [without_known(answer)[:_TURN_CHARACTERS] for answer in answers[:_TURNS_KEPT]],
        )


@dataclass
class Results:
    """One environment's, over some rollouts. An environment without levels has only level 0."""

    env_id: str
    levels: dict[int, Counts] = field(default_factory=dict)
    lost: list[LostEpisode] = field(default_factory=list)
    """The latest, of the highest levels."""

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        levels = {int(level): Counts(**counts) for level, counts in record["levels"].items()}
        return cls(record["env_id"], levels, [LostEpisode(*one) for one in record["lost"]])

    def to_dict(self) -> dict[str, Any]:
        levels = {str(level): asdict(counts) for level, counts in sorted(self.levels.items())}
        return {"env_id": self.env_id, "levels": levels, "lost": self.lost}

    @property
    def episodes(self) -> int:
        return sum(counts.episodes for counts in self.levels.values())

    @property
    def level(self) -> int:
        """The highest that was played often enough to tell."""
        return max(self.levels, key=lambda level: (self.levels[level].episodes >= LEAST_EPISODES, level))

    @property
    def rate(self) -> float:
        return self.levels[self.level].rate

    @property
    def standing(self) -> Standing:
        if self.levels[self.level].episodes < LEAST_EPISODES:
            return "hardly played"
        return "mastered" if self.rate >= MASTERED else "out of reach" if self.rate <= OUT_OF_REACH else "learning"

    @property
    def progress(self) -> float:
        """How many levels the agent wins, in expectation. Those that it has left behind count as won."""
        below = range(1, self.level)
        return self.rate + sum(self.levels[level].rate if level in self.levels else 1 for level in below)


def tally(results: dict[str, Results], episodes: Iterable[Episode]) -> None:
    """Add episodes to the results, which are by name. Those that were lost to an error say nothing of the agent."""
    rewards = defaultdict(set)
    for episode in episodes:
        if episode.error is not None or not episode.steps:
            continue
        own = results.setdefault(episode.name, Results(episode.env_id))
        counts = own.levels.setdefault(episode.complexity, Counts())
        counts.episodes += 1
        counts.wins += episode.success
        if episode.group is not None:
            rewards[episode.name, episode.complexity, episode.rollout, episode.group].add(episode.total_reward)
        if not episode.success:
            others = [one for one in own.lost if one.seed != episode.seed]
            own.lost = sorted([*others, LostEpisode.of(episode)], key=lambda one: one.level)[-_LOST_KEPT:]
    for (name, level, *_), paid in rewards.items():
        results[name].levels[level].groups += 1
        results[name].levels[level].differing += len(paid) > 1


def solvers_moves(env: EnvPool | None, lost: LostEpisode) -> list[str]:
    """On the same instance. There are none without a solver, or if the environment has changed since."""
    if env is None or not has_solver(env):
        return []
    (played,) = play_episodes([Trajectory(EpisodeSpec(env, lost.seed, lost.level, lost.task))], SolverAgent())
    steps = played.episode.steps
    is_same = played.episode.success and steps[0].observation.startswith(lost.opening)
    return [step.action for step in steps] if is_same else []


def parting_turn(actions: Sequence[str], moves: Sequence[str]) -> int | None:
    """The first turn, counted from 1, on which the agent did not do as the solver did."""
    pairs = enumerate(zip(actions, moves, strict=False), 1)
    return next((turn for turn, (action, move) in pairs if action.lower().split() != move.lower().split()), None)
