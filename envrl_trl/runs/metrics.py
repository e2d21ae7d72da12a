"""Running means, and the figures that describe a set of trajectories."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from envrl_trl.inference.agent import sampled_replies
from gymverse_envs import Episode, Score
from gymverse_envs.rollout import Trajectory


class Means:
    def __init__(self) -> None:
        self._sums: dict[str, float] = defaultdict(float)
        self._counts: dict[str, int] = defaultdict(int)

    def add(self, name: str, total: float, count: int = 1) -> None:
        self._sums[name] += total
        self._counts[name] += count

    def merge(self, other: "Means") -> None:
        for name, count in other._counts.items():
            self.add(name, other._sums[name], count)

    def take(self) -> dict[str, float]:
        """The means since the last call."""
        means = {name: self._sums[name] / count for name, count in self._counts.items() if count}
        self._sums.clear()
        self._counts.clear()
        return means


def scores_by_env(episodes: Sequence[Episode]) -> dict[str, Score]:
    names = dict.fromkeys(episode.name for episode in episodes)
    return {name: Score.of([episode for episode in episodes if episode.name == name]) for name in names}


def episode_metrics(trajectories: Sequence[Trajectory], stop_ids: frozenset[int]) -> dict[str, float]:
    episodes = [trajectory.episode for trajectory in trajectories]
    score = Score.of(episodes)
    invalid = [not step.valid for episode in episodes for step in episode.steps]
    metrics = {
        "success_rate": score.success_rate,
        "reward": score.mean_reward,
        "invalid_action_rate": fmean(invalid) if invalid else None,
        "turns": score.mean_turns,
        "episodes/errors": score.errors,
        "episodes/truncated": sum(episode.truncated for episode in episodes),
        "episodes/prompt_too_long": sum(bool(episode.prompt_too_long) for episode in episodes),
    }
    if score.errors:  # then there is no rate
        metrics["success_rate_at_least"] = score.successes / len(episodes)
        metrics["success_rate_at_most"] = (score.successes + score.errors) / len(episodes)
    if replies := [reply for trajectory in trajectories for reply in sampled_replies(trajectory)]:
        metrics["prompts/history_dropped_ratio"] = fmean(reply.dropped_turns > 0 for reply in replies)
        metrics["completions/mean_length"] = fmean(reply.completion_tokens for reply in replies)
        metrics["completions/clipped_ratio"] = fmean(reply.completion.ids[-1] not in stop_ids for reply in replies)
    for name in dict.fromkeys(name for trajectory in trajectories for name in trajectory.reward_parts):
        metrics[f"rewards/{name}/mean"] = fmean(
            one.reward_parts[name] for one in trajectories if name in one.reward_parts
        )
    for name, own in scores_by_env(episodes).items():
        metrics[f"env/{name}/success"] = own.success_rate
    return {name: value for name, value in metrics.items() if value is not None}
