"""Measure an agent's success per environment and level."""

import math
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Any

from gymverse_envs.agents.chat import AgentFunction, AgentOptions
from gymverse_envs.agents.lookup import make_agent
from gymverse_envs.core.deadlines import DEFAULT_STEP_TIMEOUT, check_timeout
from gymverse_envs.core.errors import UsageError, check_count
from gymverse_envs.evaluation.folder import EvaluationFolder
from gymverse_envs.evaluation.notes import Notes
from gymverse_envs.evaluation.plans import MAX_EPISODES, check_levels, plan_evaluation
from gymverse_envs.evaluation.report import Report
from gymverse_envs.rollout.episodes import Episode
from gymverse_envs.rollout.loop import play_episodes
from gymverse_envs.rollout.pools import Entry, distinct, load_entries
from gymverse_envs.rollout.prompt import PROMPT_FILE, Prompt, changed, describe_prompt, names_layout
from gymverse_envs.rollout.trajectory import Trajectory

_WAITING_AT_ONCE = 64


def evaluate(
    envs: Entry | Iterable[Entry],
    agent: str | AgentFunction = "solver",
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
    layout: str | None = None,
    tools: bool | None = None,
    reasoning: bool | None = None,
    list_actions: bool | None = None,
    step_timeout: float = DEFAULT_STEP_TIMEOUT,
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
    prompt = choose_prompt(prompt, agent, history, layout, tools=tools, reasoning=reasoning, list_actions=list_actions)
    step_timeout = check_timeout(step_timeout)
    agent_name = agent if isinstance(agent, str) else getattr(agent, "__name__", type(agent).__name__)

    with ExitStack() as cleanup:
        entries = load_entries(envs, env_args, raw_replies, step_timeout)
        pools = distinct(entries)
        for pool in pools:
            cleanup.callback(pool.close)
        specs = plan_evaluation(entries, episodes, levels, seed)
        folder = None if out is None else EvaluationFolder(Path(out))
        if folder and not names_layout(prompt):
            prompt = changed(prompt, layout=folder.layout if prompt.layout == "chat" else None)
        settings = {
            "agent": agent_name,
            "envs": {pool.name: {"env_args": pool.env_args, "raw_replies": pool.raw_replies} for pool in pools},
            "order": [[pool.name for pool in entry] for entry in entries],
            "episodes": episodes,
            "complexity": levels,
            "seed": seed,
            "max_turns": max_turns,
            "temperature": temperature,
            "max_tokens": max_tokens,
            "prompt": describe_prompt(prompt),
        }
        results = {_key(episode): episode for episode in (folder.finished(settings) if folder else ())}
        missing = [spec for spec in specs if (spec.pool.name, spec.seed, spec.complexity) not in results]
        notes = Notes()
        if missing:
            options = AgentOptions(
                prompt=prompt, temperature=temperature, max_tokens=max_tokens, base_url=base_url, seed=seed
            )
            made = cleanup.enter_context(closing(make_agent(agent, pools, options)))
            made.concurrency = concurrency or made.concurrency
            at_once = concurrency or max(made.concurrency, _WAITING_AT_ONCE * any(pool.waits_on_io for pool in pools))
            if folder:
                folder.begin(settings, results.values())
            waiting = (Trajectory(spec, prompt, agent=agent_name, max_turns=max_turns) for spec in missing)
            bar = tqdm(total=len(specs), initial=len(specs) - len(missing), unit="episode", disable=not progress)
            cleanup.callback(bar.close)
            for trajectory in play_episodes(waiting, made, at_once, step_timeout):
                results[_key(trajectory.episode)] = trajectory.episode
                notes.see(trajectory)
                if folder:
                    folder.add(trajectory.episode)
                bar.update()
    played = [results[spec.pool.name, spec.seed, spec.complexity] for spec in specs]
    return Report(played, notes.lines(played))


def _key(episode: Episode) -> tuple[str, int, int]:
    return episode.name, episode.seed, episode.complexity


def choose_prompt(
    prompt: Prompt | type[Prompt] | None,
    agent: str | AgentFunction,
    history: int | None,
    layout: str | None,
    **switches: bool | None,
) -> Prompt:
    """A class, or nothing, takes the settings saved with the agent's model, if that is a folder that has them."""
    if not isinstance(prompt, Prompt):
        kind = prompt or Prompt
        if not (isinstance(kind, type) and issubclass(kind, Prompt)):
            raise UsageError(f"The prompt must be a Prompt or a subclass of it, not {kind!r}.")
        folder = agent.partition(":")[2] if isinstance(agent, str) else ""
        prompt = kind.load(folder) if folder and Path(folder, PROMPT_FILE).is_file() else kind()
        if layout == "chat":
            prompt.history_length = None
    if history is not None:
        history, layout = check_count("history", history, least=0), layout or "window"
    return changed(prompt, history_length=history, layout=layout, **switches)
