"""The players that need no model, and the look-up of the others by name."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from importlib.metadata import entry_points
from random import Random
from typing import Any
from weakref import WeakKeyDictionary

from gymverse_envs.agents.game import Game, Reply
from gymverse_envs.agents.prompt import Prompt
from gymverse_envs.agents.rollouts import Player
from gymverse_envs.agents.sources import Source
from gymverse_envs.core.errors import UsageError, suggestion
from gymverse_envs.core.packs import installed
from gymverse_envs.core.solving import Solve, SolverRun, find_solve

Messages = list[dict[str, str]]
Agent = str | Callable[[Messages], str]


@dataclass(frozen=True, kw_only=True)
class PlayerOptions:
    prompt: Prompt
    temperature: float | None
    max_tokens: int
    base_url: str | None
    concurrency: int | None
    seed: int


def make_player(agent: Agent, sources: Sequence[Source], options: PlayerOptions) -> Player:
    kind, _, model = agent.partition(":") if isinstance(agent, str) else ("", "", "")
    if options.base_url is not None and kind != "openai":
        raise UsageError("A base URL is only for the agent openai:MODEL. Name that agent, or leave the URL out.")
    if callable(agent):
        return FunctionPlayer(agent, options)
    if agent == "random":
        return RandomPlayer()
    if agent == "solver":
        if lacking := [source.name for source in sources if not has_solver(source)]:
            raise UsageError(f"{lacking[0]} has no solver. Choose another agent, such as random.")
        return SolverPlayer()
    makers = entry_points(group="gymverse.players")
    if kind in makers.names and model:
        return makers[kind].load()(model, options)
    known = ["solver", "random", *(f"{name}:MODEL" for name in sorted(makers.names))]
    raise UsageError(f"Unknown agent {agent!r}.{suggestion(str(agent), known)} Choose from: {', '.join(known)}.")


class _ScriptedPlayer(Player):
    def replies(self, games: Sequence[Game]) -> Mapping[Game, Reply | Exception]:
        answers: dict[Game, Reply | Exception] = {}
        for game in games:
            try:
                answers[game] = Reply(self._move(game))
            except Exception as error:
                answers[game] = error
        return answers

    @abstractmethod
    def _move(self, game: Game) -> str: ...


class SolverPlayer(_ScriptedPlayer):
    def __init__(self) -> None:
        self._runs: WeakKeyDictionary[Game, SolverRun] = WeakKeyDictionary()

    def _move(self, game: Game) -> str:
        if game not in self._runs:
            self._runs[game] = solver_for(game.env, game.episode.env_id)
        return self._runs[game](game.episode.final_observation)


def solver_for(env: Any, env_id: str) -> SolverRun:
    """For the episode just reset."""
    if (solve := solve_of(env, env_id) or _by_oracle(env)) is None:
        raise LookupError(f"{env_id} has no solver")
    return SolverRun(solve)


def _by_oracle(env: Any) -> Solve | None:
    env = getattr(env, "unwrapped", env)

    def solve(opening: str) -> Generator[str, str, None]:
        for action in env.oracle():  # noqa: UP028 (a list's iterator cannot be sent the observations)
            yield action

    return solve if hasattr(env, "oracle") else None


def has_solver(source: Source) -> bool:
    """A benchmark's oracle counts as one."""
    source.give_back(env := source.borrow())
    return bool(solve_of(env, source.env_id) or _by_oracle(env))


def solve_of(env: object, env_id: str) -> Solve | None:
    task = getattr(getattr(env, "unwrapped", env), "_task_class", None)
    task = task or (installed()[env_id].load() if env_id in installed() else None)
    return find_solve(task) if task else None


class RandomPlayer(_ScriptedPlayer):
    def _move(self, game: Game) -> str:
        if hasattr(game.unwrapped, "sample_action"):
            return game.unwrapped.sample_action()
        rng = Random(f"{game.episode.seed}/{len(game.replies)}")
        if game.admissible_actions[-1]:
            return rng.choice(game.admissible_actions[-1])
        if hasattr(game.unwrapped, "sample_random_action"):
            return game.unwrapped.sample_random_action()
        game.env.action_space.seed(rng.getrandbits(32))
        return game.env.action_space.sample()


class ThreadedPlayer(Player):
    """Asks for each reply on a thread, so that a slow answer holds up no other episode."""

    def __init__(self, options: PlayerOptions) -> None:
        self.options = options
        self._threads = ThreadPoolExecutor(options.concurrency or self.concurrency)
        self._asked: dict[Game, Future[Reply]] = {}

    @abstractmethod
    def _ask(self, messages: Messages) -> Reply:
        """A `UsageError` stops the run; any other error ends one episode."""

    def replies(self, games: Sequence[Game]) -> Mapping[Game, Reply | Exception]:
        for game in games:
            if game not in self._asked:
                self._asked[game] = self._threads.submit(self._ask, self.options.prompt.messages(game.situations[-1]))
        wait(self._asked.values(), return_when=FIRST_COMPLETED)
        answers: dict[Game, Reply | Exception] = {}
        for game in [game for game, future in self._asked.items() if future.done()]:
            try:
                answers[game] = self._asked.pop(game).result()
            except UsageError:
                raise
            except Exception as error:
                answers[game] = error
        return answers

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class FunctionPlayer(ThreadedPlayer):
    """The user's own function from chat messages to a reply."""

    def __init__(self, function: Callable[[Messages], str], options: PlayerOptions) -> None:
        super().__init__(options)
        self._function = function

    def _ask(self, messages: Messages) -> Reply:
        text = self._function(messages)
        if not isinstance(text, str):
            raise UsageError(f"An agent function must return its reply as a str, not as {type(text).__name__}.")
        return Reply(text)
