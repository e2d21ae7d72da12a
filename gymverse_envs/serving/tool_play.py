"""An environment that is played through tools alone, as MCP hosts and TRL do."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from gymverse_envs.agents.episodes import Episode
from gymverse_envs.agents.game import Game, Reply
from gymverse_envs.agents.sources import Source
from gymverse_envs.core.levels import check_level
from gymverse_envs.core.registry import draw_member
from gymverse_envs.core.tools import ACT, own_tools


class ToolPlay:
    """`tools` are the environment's own, or just `act`: where it has none, is a mixture, or needs a reserved name."""

    def __init__(self, sources: Sequence[Source], reserved: Sequence[str]) -> None:
        self._sources = sources
        sources[0].give_back(env := sources[0].borrow())
        own = [tool["function"] for tool in own_tools(env) or ()] if len(sources) == 1 else []
        self._has_own = bool(own) and not any(tool["name"] in reserved or tool["name"][0] == "_" for tool in own)
        self.tools: list[dict[str, Any]] = own if self._has_own else [ACT.schema()["function"]]
        self._game: Game | None = None

    @property
    def episode(self) -> Episode | None:
        return self._game.episode if self._game else None

    @property
    def is_playing(self) -> bool:
        return self._game is not None and not self._game.over

    def start(self, seed: int, complexity: int | None = None) -> str:
        source = draw_member(self._sources, seed)
        level = source.complexity if complexity is None else check_level(complexity)
        if self._game is not None and not self._game.over:
            self._game.source.give_back(self._game.env)
        self._game = game = Game(source, seed, source.complexity and level).start()
        is_told = game.episode.task in game.episode.final_observation
        return self._text(game) if is_told or game.over else f"{game.episode.task}\n\n{self._text(game)}"

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        if self._game is None or self._game.over:
            return "The episode is over."
        is_command = not self._has_own and isinstance(arguments.get(ACT.argument), str)
        reply = arguments[ACT.argument] if is_command else json.dumps({"name": name, "arguments": arguments})
        self._game.take(Reply(reply))
        return self._text(self._game)

    def _text(self, game: Game) -> str:
        if game.episode.error:
            return f"The environment failed. {game.episode.error}"
        possible = game.situations[-1].admissible_actions
        return game.episode.final_observation + (f"\nPossible actions: {'; '.join(possible)}" if possible else "")
