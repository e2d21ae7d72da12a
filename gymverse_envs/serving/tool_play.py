"""An environment that is played through tools alone, as MCP hosts and TRL do."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from gymverse_envs.core.levels import check_level
from gymverse_envs.core.registry import draw_member
from gymverse_envs.core.tools import ACT, own_tools
from gymverse_envs.rollout.episodes import Episode
from gymverse_envs.rollout.pools import EnvPool, at_level
from gymverse_envs.rollout.replies import Reply
from gymverse_envs.rollout.trajectory import EpisodeSpec, Trajectory


class ToolPlay:
    """`tools` are the environment's own, or just `act`: where it has none, is a mixture, or needs a reserved name."""

    def __init__(self, pools: Sequence[EnvPool], reserved: Sequence[str]) -> None:
        self._pools = pools
        pools[0].give_back(env := pools[0].borrow())
        own = [tool["function"] for tool in own_tools(env) or ()] if len(pools) == 1 else []
        self._has_own = bool(own) and not any(tool["name"] in reserved or tool["name"][0] == "_" for tool in own)
        self.tools: list[dict[str, Any]] = own if self._has_own else [ACT.schema()["function"]]
        self._trajectory: Trajectory | None = None

    @property
    def episode(self) -> Episode | None:
        return self._trajectory.episode if self._trajectory else None

    @property
    def is_playing(self) -> bool:
        return self._trajectory is not None and not self._trajectory.over

    def start(self, seed: int, complexity: int | None = None) -> str:
        asked = None if complexity is None else check_level(complexity)
        pool = draw_member(at_level(self._pools, asked), seed)
        level = asked or pool.complexity
        has_levels = pool.complexity or pool.num_tasks
        if self._trajectory is not None and not self._trajectory.over:
            self._trajectory.pool.give_back(self._trajectory.env)
        self._trajectory = trajectory = Trajectory(EpisodeSpec(pool, seed, level if has_levels else 0)).start()
        is_told = trajectory.episode.task in trajectory.episode.final_observation
        return (
            self._text(trajectory)
            if is_told or trajectory.over
            else f"{trajectory.episode.task}\n\n{self._text(trajectory)}"
        )

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        if self._trajectory is None or self._trajectory.over:
            return "The episode is over."
        is_command = not self._has_own and isinstance(arguments.get(ACT.argument), str)
        reply = arguments[ACT.argument] if is_command else json.dumps({"name": name, "arguments": arguments})
        self._trajectory.take(Reply(reply))
        return self._text(self._trajectory)

    def _text(self, trajectory: Trajectory) -> str:
        if trajectory.episode.error:
            return f"The environment failed. {trajectory.episode.error}"
        possible = trajectory.situations[-1].admissible_actions
        return trajectory.episode.final_observation + (f"\nPossible actions: {'; '.join(possible)}" if possible else "")
