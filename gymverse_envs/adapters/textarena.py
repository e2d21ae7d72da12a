"""TextArena's games for one player: `textarena:ID`."""

from typing import Any

from gymverse_envs.adapters.generators import OwnGenerators
from gymverse_envs.core.errors import UsageError, require_extra, suggestion
from gymverse_envs.core.replies import without_reasoning


class TextArenaEnv:
    def __init__(self, env_id: str, **arguments: Any) -> None:
        require_extra("textarena", "TextArena", "textarena")
        from textarena import Wrapper
        from textarena.envs.registration import ENV_REGISTRY, make

        if env_id not in ENV_REGISTRY:
            raise UsageError(f"TextArena has no {env_id!r}.{suggestion(env_id, ENV_REGISTRY)}")
        self._generators = OwnGenerators()
        with self._generators.in_use():
            self._env = self._game = make(env_id, **arguments)
        while isinstance(self._game, Wrapper):  # its wrappers repeat the whole history in each observation
            self._game = self._game.env

    def reset(self, *, seed: int) -> tuple[str, dict[str, Any]]:
        self._generators = OwnGenerators(seed)
        with self._generators.in_use():
            self._env.reset(num_players=1, seed=seed)
        return "\n".join(self._news()), {}

    def step(self, reply: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        with self._generators.in_use():
            is_over, _ = self._env.step(without_reasoning(reply).strip())
        state = self._game.state
        verdict, reward = state.game_info[0], float(state.rewards[0]) if is_over else 0.0
        is_valid = not (state.error_count or verdict["invalid_move"])
        text = "\n".join(filter(None, [*self._news(), verdict.get("reason")]))
        return text, reward, is_over, False, {"success": is_valid and reward >= 1, "valid": is_valid}

    def _news(self) -> list[str]:
        _, messages = self._game.get_observation()
        return [text for _, text, kind in messages if kind.name != "PLAYER_ACTION"]
