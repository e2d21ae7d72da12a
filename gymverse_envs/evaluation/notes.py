"""What a report says beside its figures."""

from collections.abc import Sequence

from gymverse_envs.rollout.episodes import Episode
from gymverse_envs.rollout.trajectory import Trajectory


class Notes:
    """What a reader must know to trust the figures, said once each."""

    def __init__(self) -> None:
        self._inferred: set[str] = set()
        self._overflows = 0
        self._errors: list[str] = []

    def see(self, trajectory: Trajectory) -> None:
        if trajectory.success_is_inferred:
            self._inferred.add(trajectory.episode.name)
        self._overflows += trajectory.overflowed
        if trajectory.episode.error:
            self._errors.append(
                f"{trajectory.episode.name}, seed {trajectory.episode.seed}: {trajectory.episode.error}"
            )

    def lines(self, episodes: Sequence[Episode]) -> list[str]:
        lines = []
        if self._inferred:
            lines.append(inferred_success_note(", ".join(sorted(self._inferred))))
        if shortened := sum(any(step.dropped_turns for step in episode.steps) for episode in episodes):
            lines.append(f"Episodes that dropped their oldest turns to fit the context: {shortened}.")
        if self._overflows:
            lines.append(f"Episodes cut short as defeats, since their prompt was over the limit: {self._overflows}.")
        if self._errors:
            lines.append(
                f"Episodes lost to errors, and not in the rates: {len(self._errors)}. First, {self._errors[0]}"
            )
        return lines


def inferred_success_note(name: str) -> str:
    return f'{name} reports no info["success"], so success there means a positive final reward.'
