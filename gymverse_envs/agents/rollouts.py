"""Play many episodes at once. Environments are only ever touched from the calling thread."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gymverse_envs.agents.game import Game, Reply

_SEED_RANGE = 2**30
EVALUATION_SEEDS = range(_SEED_RANGE)
TRAINING_SEEDS = range(_SEED_RANGE, 2 * _SEED_RANGE)


class Player(ABC):
    concurrency = 1
    """How many episodes to keep going, unless the user says otherwise."""

    @abstractmethod
    def replies(self, games: Sequence[Game]) -> Mapping[Game, Reply | Exception]:
        """Answer at least one of the games; the rest are offered again. An exception as an answer ends its episode."""

    def close(self) -> None:  # noqa: B027
        """Let go of threads and connections."""


def play_out(games: Iterable[Game], player: Player, concurrency: int) -> Iterator[Game]:
    """Yield each game as it ends. Games are drawn from `games` only when there is room for them."""
    waiting = iter(games)
    live: list[Game] = []
    while True:
        while len(live) < concurrency and (game := next(waiting, None)):
            if game.over:
                yield game
            else:
                live.append(game)
        if not live:
            return
        for game, reply in player.replies(live).items():
            game.take(reply)
        yield from (game for game in live if game.over)
        live = [game for game in live if not game.over]
