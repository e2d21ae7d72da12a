"""Measure an agent's success per environment and level."""

import math
import secrets
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from gymverse_envs.agents.chat import AgentFunction, AgentOptions
from gymverse_envs.agents.lookup import describe_agent, make_agent, model_files, resolve_agent
from gymverse_envs.core.deadlines import DEFAULT_STEP_TIMEOUT, check_timeout
from gymverse_envs.core.errors import UsageError, check_count
from gymverse_envs.core.redaction import hidden
from gymverse_envs.core.storage import held
from gymverse_envs.evaluation.continuing import ContinuingAgent, Key, key_for, key_of
from gymverse_envs.evaluation.folder import EvaluationFolder
from gymverse_envs.evaluation.identity import fingerprints, stored_parts
from gymverse_envs.evaluation.notes import describe_setup, notes_on
from gymverse_envs.evaluation.plans import MAX_EPISODES, check_levels, plan_evaluation
from gymverse_envs.evaluation.report import Report
from gymverse_envs.rollout.episodes import Episode
from gymverse_envs.rollout.loop import Agent, play_episodes
from gymverse_envs.rollout.pools import Entry, EnvPool, distinct, load_entries, task_sets_of
from gymverse_envs.rollout.prompt import PROMPT_FILE, Prompt, changed, describe_prompt, names_layout
from gymverse_envs.rollout.trajectory import Trajectory

_WAITING_AT_ONCE = 64
_MOST_REPEATS = 1000


def evaluate(
    envs: Entry | Iterable[Entry],
    agent: str | AgentFunction = "solver",
    *,
    episodes: int | None = None,
    repeats: int = 1,
    complexity: int | Iterable[int] | None = None,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    env_args: Mapping[str, Any] | None = None,
    max_turns: int | None = None,
    raw_replies: bool = False,
    prompt: Prompt | type[Prompt] | None = None,
    system: str | None = None,
    history: int | None = None,
    layout: str | None = None,
    tools: bool | None = None,
    reasoning: bool | None = None,
    list_actions: bool | None = None,
    step_timeout: float = DEFAULT_STEP_TIMEOUT,
    temperature: float | None = None,
    max_tokens: int | None = None,
    max_prompt_tokens: int | None = None,
    base_url: str | None = None,
    extra_body: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    reuse: bool = False,
    progress: bool = False,
) -> Report:
    """Play `episodes` episodes for each entry of `envs` at each level; a mixture's members take turns.

    By default that is 20, rounded up to a whole number for each member, or for a benchmark, every task. Each of
    those instances is played `repeats` times.

    `agent` is "solver", "random", "hf:MODEL", "vllm:MODEL", "openai:MODEL", a function from chat messages to a
    reply, a factory of such functions, or "FILE.py:NAME" for either.

    With `out`, episodes are stored as they end, and a second call plays only those that are missing. It
    refuses if the agent or an environment has changed, unless `reuse` is set.
    """
    from tqdm import tqdm

    episodes = None if episodes is None else check_count("episodes", episodes, most=MAX_EPISODES)
    seed = None if seed is None else check_count("seed", seed, least=0)
    for name, value in (("max_tokens", max_tokens), ("max_turns", max_turns), ("concurrency", concurrency)):
        check_count(name, 1 if value is None else value)
    if temperature is not None and not 0 <= temperature < math.inf:
        raise UsageError(f"temperature must be 0 or more, not {temperature}.")
    if not isinstance(extra_body, Mapping | None):
        raise UsageError('The extra body must be a JSON object, such as {"top_k": 20}.')
    levels, repeats = check_levels(complexity), check_count("repeats", repeats, most=_MOST_REPEATS)
    prompt = choose_prompt(prompt, agent, history, layout, tools=tools, reasoning=reasoning, list_actions=list_actions)
    prompt = changed(prompt, max_prompt_tokens=max_prompt_tokens, system=system)
    step_timeout = check_timeout(step_timeout)
    agent_name = agent if isinstance(agent, str) else getattr(agent, "__name__", type(agent).__name__)
    agent = resolve_agent(agent)

    with ExitStack() as cleanup:
        folder = None if out is None else _open_folder(Path(out), cleanup)
        stored = folder.stored if folder else {}
        is_former = stored.get("former_defaults", False)
        entries = load_entries(envs, env_args, raw_replies, step_timeout, "play" if is_former else "evaluation")
        pools = distinct(entries)
        for pool in pools:
            cleanup.callback(pool.close)
        if stored and not names_layout(prompt) and prompt.layout == "chat":
            prompt = changed(prompt, layout=stored["prompt"].get("layout"))
        max_tokens = max_tokens or (stored["max_tokens"] if is_former else None)
        is_sealed = _seal(pools, agent)
        if seed is None:
            seed = stored.get("seed", secrets.randbits(63)) if is_sealed else 0
        specs = plan_evaluation(entries, episodes, levels, seed)
        if repeats > 1:
            check_count("episodes times repeats", len(specs) * repeats, most=MAX_EPISODES)
            specs = [spec._replace(repeat=repeat) for spec in specs for repeat in range(repeats)]
        sampling: dict[str, Any] = {"seed": seed, "max_turns": max_turns, "temperature": temperature}
        sampling |= {"max_tokens": max_tokens, "extra_body": hidden(extra_body)}
        settings = {
            "agent": agent_name,
            "envs": {pool.name: {"env_args": pool.env_args, "raw_replies": pool.raw_replies} for pool in pools},
            "order": [[pool.name for pool in entry] for entry in entries],
            "episodes": episodes,
            "repeats": repeats if repeats > 1 else None,
            "complexity": levels,
            **sampling,
            "prompt": describe_prompt(prompt),
        }
        results = folder.episodes(settings) if folder else {}
        marks = partial(fingerprints, stored_parts(agent, base_url, pools) if folder else {}, agent, prompt, pools)
        if folder and not reuse and any(episode.steps for episode in results.values()):
            folder.require_unchanged(marks(), model_files(agent))
        finished = {key for key, episode in results.items() if episode.error is None}
        missing = [spec for spec in specs if key_for(spec) not in finished]
        reused, notes = len(specs) - len(missing), []
        if missing:
            if folder:
                folder.require_revisions(results.values(), {pool.name: pool.revision for pool in pools})
            options = AgentOptions(
                prompt=prompt,
                temperature=temperature,
                max_tokens=max_tokens,
                base_url=base_url,
                seed=seed,
                extra_body=extra_body,
                task_sets=task_sets_of(pools),
            )
            made = cleanup.enter_context(closing(make_agent(agent, pools, options)))
            made.concurrency = concurrency or made.concurrency
            at_once = concurrency or max(made.concurrency, _WAITING_AT_ONCE * any(pool.waits_on_io for pool in pools))
            if folder:
                folder.begin(settings, marks(), list(results.values()))
                cleanup.callback(lambda: folder.save(marks(), results.values()))
            if made.waits_on_io:  # the other agents draw on seeds, and so repeat themselves
                made = ContinuingAgent(made, {key: one for key, one in results.items() if key not in finished})
            waiting = (Trajectory(spec, prompt, agent=agent_name, max_turns=max_turns) for spec in missing)
            bar = cleanup.enter_context(tqdm(total=len(specs), initial=reused, unit="episode", disable=not progress))
            for episode in cleanup.enter_context(closing(_play(waiting, made, at_once, step_timeout, results))):
                if folder:
                    folder.add(episode)
                bar.update()
            if diverged := getattr(made, "diverged", 0):
                notes.append(f"Broken-off episodes whose environment did not repeat itself, played anew: {diverged}.")
        setup = describe_setup(describe_agent(agent_name, pools), prompt, pools, **sampling, reused=reused)
    played = [results[key_for(spec)] for spec in specs]
    if unplayed := len(set(pools) - {spec.pool for spec in specs}):
        notes.append(f"Environments left out, since there are more of them than episodes: {unplayed} of {len(pools)}.")
    notes += [f"Episodes reused from {out}: {reused} of {len(specs)}."] if reused else []
    return Report(played, notes_on(played) + notes, setup)


def _open_folder(path: Path, cleanup: ExitStack) -> EvaluationFolder:
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file. Name a folder for the output.")
    if not path.exists():
        cleanup.callback(_remove_if_empty, path)
    cleanup.enter_context(held(path, is_folder=True))
    return EvaluationFolder(path)


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        path.rmdir()


def _seal(pools: Sequence[EnvPool], agent: str | AgentFunction) -> bool:
    """An agent that can reach the server could try an instance out there, so the server keeps others away from it."""
    can_reach = not isinstance(agent, str) or agent.partition(":")[0] not in ("solver", "random", "hf", "vllm")
    served, seal = [pool for pool in pools if pool.is_served and can_reach], secrets.token_hex(16)
    for pool in served:
        pool.seal = seal
    return bool(served)


def _play(
    waiting: Iterable[Trajectory], agent: Agent, at_once: int, step_timeout: float, results: dict[Key, Episode]
) -> Generator[Episode, None, None]:
    """Put each episode into `results` as it ends. If the run is stopped, those under way go there as errors."""
    live: set[Trajectory] = set()

    def begin(trajectory: Trajectory) -> Trajectory:
        live.add(trajectory)
        return trajectory

    try:
        for trajectory in play_episodes(map(begin, waiting), agent, at_once, step_timeout):
            live.remove(trajectory)
            results[key_of(trajectory.episode)] = trajectory.episode
            yield trajectory.episode
    finally:
        for trajectory in live:
            trajectory.abandon(InterruptedError("the evaluation was stopped"))
            earlier = results.get(key := key_of(trajectory.episode))
            if agent.waits_on_io and len(trajectory.episode.steps) > len(earlier.steps if earlier else ()):
                results[key] = trajectory.episode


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
