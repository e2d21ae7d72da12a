"""Measure an agent's success per environment and level."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from gymverse_envs.agents.episodes import Episode
from gymverse_envs.agents.game import Game
from gymverse_envs.agents.journal import Journal
from gymverse_envs.agents.players import Agent, PlayerOptions, make_player
from gymverse_envs.agents.prompt import PROMPT_FILE, Prompt, describe_prompt
from gymverse_envs.agents.report import Report
from gymverse_envs.agents.rollouts import EVALUATION_SEEDS, play_out
from gymverse_envs.agents.sources import Entry, Source, distinct, load_entries
from gymverse_envs.core.errors import UsageError, check_count
from gymverse_envs.core.levels import check_level

MAX_EPISODES = 1_000_000
USUAL_EPISODES = 20
_WAITING_AT_ONCE = 16


class Trial(NamedTuple):
    source: Source
    seed: int
    complexity: int
    task: int | None = None


def evaluate(
    envs: Entry | Iterable[Entry],
    agent: Agent = "solver",
    *,
    episodes: int | None = None,
    complexity: int | Iterable[int] | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    env_args: Mapping[str, Any] | None = None,
    max_turns: int | None = None,
    raw_replies: bool = False,
    prompt: Prompt | type[Prompt] | None = None,
    history: int | None = None,
    temperature: float | None = None,
    max_tokens: int = 512,
    base_url: str | None = None,
    concurrency: int | None = None,
    progress: bool = False,
) -> Report:
    """Play `episodes` episodes for each entry of `envs` at each level; a mixture's members take turns.

    By default that is 20, or for a benchmark, every task. No task of a benchmark is played twice.

    `agent` is "solver", "random", "hf:MODEL", "vllm:MODEL", "openai:MODEL", or a function from chat messages to a
    reply. With `out`, episodes are stored as they end, and a second call plays only those that are missing.
    """
    from tqdm import tqdm

    episodes = None if episodes is None else check_count("episodes", episodes, most=MAX_EPISODES)
    seed = check_count("seed", seed, least=0)
    for name, value in (("max_tokens", max_tokens), ("max_turns", max_turns), ("concurrency", concurrency)):
        check_count(name, 1 if value is None else value)
    if temperature is not None and not 0 <= temperature < math.inf:
        raise UsageError(f"temperature must be 0 or more, not {temperature}.")
    levels = check_levels(complexity)
    prompt = choose_prompt(prompt, agent, history)
    agent_name = agent if isinstance(agent, str) else getattr(agent, "__name__", type(agent).__name__)

    with ExitStack() as cleanup:
        entries = load_entries(envs, env_args, raw_replies)
        sources = distinct(entries)
        for source in sources:
            cleanup.callback(source.close)
        trials = plan_trials(entries, episodes, levels, seed)
        settings = {
            "agent": agent_name,
            "envs": {
                source.name: {"env_args": source.env_args, "raw_replies": source.raw_replies} for source in sources
            },
            "order": [[source.name for source in entry] for entry in entries],
            "episodes": episodes,
            "complexity": levels,
            "seed": seed,
            "max_turns": max_turns,
            "temperature": temperature,
            "max_tokens": max_tokens,
            "prompt": describe_prompt(prompt),
        }
        journal = None if out is None else Journal(Path(out), settings)
        results = {_key(episode): episode for episode in (journal.finished if journal else ())}
        missing = [trial for trial in trials if (trial.source.name, trial.seed, trial.complexity) not in results]
        notes = Notes()
        if missing:
            options = PlayerOptions(
                prompt=prompt,
                temperature=temperature,
                max_tokens=max_tokens,
                base_url=base_url,
                concurrency=concurrency,
                seed=seed,
            )
            player = make_player(agent, sources, options)
            cleanup.callback(player.close)
            if journal:
                journal.begin()
            games = (Game(*trial, agent=agent_name, max_turns=max_turns) for trial in missing)
            bar = tqdm(total=len(trials), initial=len(trials) - len(missing), unit="episode", disable=not progress)
            cleanup.callback(bar.close)
            usual = max(player.concurrency, _WAITING_AT_ONCE * any(source.waits_on_io for source in sources))
            for game in play_out(games, player, concurrency or usual):
                results[_key(game.episode)] = game.episode
                notes.see(game)
                if journal:
                    journal.add(game.episode)
                bar.update()
    return Report([results[trial.source.name, trial.seed, trial.complexity] for trial in trials], notes.lines())


def check_levels(complexity: int | Iterable[int] | None, name: str = "complexity") -> list[int] | None:
    if complexity is None:
        return None
    given = complexity if isinstance(complexity, Iterable) and not isinstance(complexity, str) else [complexity]
    levels = sorted({check_level(level, name) for level in given})
    if not levels:
        raise UsageError(f"{name} must name at least one level.")
    return levels


def plan_trials(
    entries: Sequence[Sequence[Source]],
    episodes: int | None,
    levels: Sequence[int] | None,
    seed: int,
    usual_level: Callable[[Source], int] = lambda source: source.complexity,
) -> list[Trial]:
    """The same seeds serve every environment and level. They are never among those that training draws."""
    first = Random(f"evaluation/{seed}").randrange(len(EVALUATION_SEEDS) - MAX_EPISODES)
    trials = []
    for sources in entries:
        for level in levels or [0]:
            if sources[0].num_tasks:
                chosen = level or usual_level(sources[0])
                for index, task in enumerate(_some_tasks(sources[0], chosen, episodes, seed)):
                    trials.append(Trial(sources[0], EVALUATION_SEEDS[first + index], chosen, task))
                continue
            for index in range(episodes or USUAL_EPISODES):
                source = sources[index % len(sources)]
                chosen = (level or usual_level(source)) if source.complexity else 0
                trials.append(Trial(source, EVALUATION_SEEDS[first + index], chosen))
    return list(dict.fromkeys(trials))


def _some_tasks(source: Source, level: int, episodes: int | None, seed: int) -> list[int]:
    """A sample and not the first few, since tasks may be sorted by their type."""
    tasks = source.tasks_at(level)
    if episodes is None and len(tasks) > MAX_EPISODES:
        raise UsageError(f"{source.name} has {len(tasks):,} tasks. Choose a smaller split, or a number of episodes.")
    places = Random(f"tasks/{seed}").sample(range(len(tasks)), min(len(tasks), episodes or len(tasks)))
    return sorted(int(tasks[place]) for place in places)


class Notes:
    """What a reader must know to trust the figures, said once each."""

    def __init__(self) -> None:
        self._inferred: set[str] = set()
        self._overflows = 0
        self._errors: list[str] = []

    def see(self, game: Game) -> None:
        if game.success_is_inferred:
            self._inferred.add(game.episode.name)
        self._overflows += game.overflowed
        if game.episode.error:
            self._errors.append(f"{game.episode.name}, seed {game.episode.seed}: {game.episode.error}")

    def lines(self) -> list[str]:
        lines = []
        if self._inferred:
            lines.append(inferred_success_note(", ".join(sorted(self._inferred))))
        if self._overflows:
            lines.append(f"Episodes cut short as defeats, since their prompt was over the limit: {self._overflows}.")
        if self._errors:
            lines.append(
                f"Episodes lost to errors, and not in the rates: {len(self._errors)}. First, {self._errors[0]}"
            )
        return lines


def inferred_success_note(name: str) -> str:
    return f'{name} reports no info["success"], so success there means a positive final reward.'


def _key(episode: Episode) -> tuple[str, int, int]:
    return episode.name, episode.seed, episode.complexity


def choose_prompt(prompt: Prompt | type[Prompt] | None, agent: Agent, history: int | None) -> Prompt:
    """A class, or nothing, takes the settings saved with the agent's model, if that is a folder that has them."""
    if not isinstance(prompt, Prompt):
        kind = prompt or Prompt
        if not (isinstance(kind, type) and issubclass(kind, Prompt)):
            raise UsageError(f"The prompt must be a Prompt or a subclass of it, not {kind!r}.")
        folder = agent.partition(":")[2] if isinstance(agent, str) else ""
        prompt = kind.load(folder) if folder and Path(folder, PROMPT_FILE).is_file() else kind()
    if history is not None:
        prompt = copy.copy(prompt)
        prompt.history_length = check_count("history", history, least=0)
    return prompt
