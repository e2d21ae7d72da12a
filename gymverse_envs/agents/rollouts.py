"""Play many episodes at once. Only an environment that says it waits on I/O is called from another thread."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

from gymverse_envs.agents.game import Game, Reply

_MOST_THREADS = 64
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
    """Start each game, and yield it as it ends. Games are drawn from `games` only when there is room for them."""
    waiting = iter(games)
    live: list[Game] = []
    with ThreadPoolExecutor(min(concurrency, _MOST_THREADS)) as threads:

        def do(calls: Mapping[Game, Callable[[], object]]) -> None:
            sent = [threads.submit(call) for game, call in calls.items() if game.source.waits_on_io]
            for game, call in calls.items():
                if not game.source.waits_on_io:
                    call()
            for future in sent:
                future.result()

        while True:
            if new := list(islice(waiting, concurrency - len(live))):
                do({game: game.start for game in new})
                live += new
            elif live:
                do({game: partial(game.take, reply) for game, reply in player.replies(live).items()})
            else:
                return
            yield from (game for game in live if game.over)
            live = [game for game in live if not game.over]
