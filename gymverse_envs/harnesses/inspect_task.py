"""Inspect's task `gymverse_envs/play`: the episodes of `gymverse eval`, with its prompt."""

from collections.abc import Callable
from functools import partial
from typing import Any

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import LimitExceededError, registry_info

from gymverse_envs.cli.options import read_levels
from gymverse_envs.core.deadlines import DEFAULT_STEP_TIMEOUT, Watchdog, check_timeout
from gymverse_envs.core.errors import UsageError, check_count
from gymverse_envs.evaluation.plans import MAX_EPISODES, check_levels, plan_evaluation
from gymverse_envs.harnesses.inspect_model import Conversation
from gymverse_envs.harnesses.inspect_scores import record_outcome, won
from gymverse_envs.rollout.pools import distinct, load_entries, task_sets_of
from gymverse_envs.rollout.prompt import Prompt
from gymverse_envs.rollout.trajectory import EpisodeSpec, Trajectory

# Inspect puts the package's name in front by itself, except in an editable installation.
_NAME = "play" if "/" in registry_info(won).name else "gymverse_envs/play"


class EpisodeError(Exception):
    """The environment failed."""


@task(name=_NAME)
def play(
    env: str | list[Any] = "GymVerse/ID-v0",
    episodes: int | None = None,
    complexity: int | str | list[int | str] | None = None,
    seed: int = 0,
    env_args: dict[str, Any] | None = None,
    max_turns: int | None = None,
    raw_replies: bool = False,
    tools: bool = False,
    reasoning: bool = False,
    list_actions: bool = True,
    system: str | list[str] | None = None,
    layout: str | None = None,
    history: int | None = None,
    step_timeout: float = DEFAULT_STEP_TIMEOUT,
) -> Task:
    """The arguments are the options of `gymverse eval`."""
    step_timeout, levels = check_timeout(step_timeout), None if complexity is None else read_levels(_whole(complexity))
    check_count("max_turns", 1 if max_turns is None else max_turns)
    check_count("episodes", 1 if episodes is None else episodes, most=MAX_EPISODES)
    switches: dict[str, Any] = {"tools": tools, "reasoning": reasoning, "list_actions": list_actions}
    prompt = Prompt(
        layout=layout, history_length=history, system=None if system is None else _whole(system), **switches
    )
    entries = load_entries(env, env_args, raw_replies, step_timeout, "evaluation")
    if task_sets_of(distinct(entries)):
        raise UsageError("This task plays environments. Score a data file with `gymverse eval`.")
    planned = plan_evaluation(entries, episodes, check_levels(levels), check_count("seed", seed, least=0))
    specs = {f"{spec.pool.name}:{spec.complexity}:{spec.seed}": spec for spec in planned}

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        trajectory = Trajectory(specs[str(state.sample_id)], prompt, max_turns=max_turns)
        try:
            await _play(trajectory, Conversation(prompt, trajectory, state), step_timeout)
        finally:
            record_outcome(state, trajectory.episode)
        return state

    @solver
    def episode() -> Solver:
        return solve

    samples = [_sample(key, spec) for key, spec in specs.items()]
    # Inspect would leave a sample that erred out of its metrics, and those are often the long episodes.
    return Task(samples, solver=episode(), scorer=won(), fail_on_error=False, score_on_error=True)


def _whole(value: object) -> str:
    """Inspect's command line splits a value at its commas."""
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _sample(key: str, spec: EpisodeSpec) -> Sample:
    metadata = {"env": spec.pool.name, "complexity": spec.complexity, "seed": spec.seed, "task": spec.task}
    return Sample(key, id=key, metadata=metadata)


async def _play(trajectory: Trajectory, conversation: Conversation, step_timeout: float) -> None:
    try:
        await _call(trajectory, trajectory.start, step_timeout)
        while not trajectory.over:
            await _call(trajectory, partial(trajectory.take, await conversation.reply()), step_timeout)
    except LimitExceededError:
        raise  # a budget that the user has set, so the episode is lost
    except Exception as error:
        trajectory.take(error)
        raise
    if trajectory.episode.error:
        raise EpisodeError(trajectory.episode.error)
    conversation.show()


async def _call(trajectory: Trajectory, call: Callable[[], object], step_timeout: float) -> None:
    """As in our own loop, only an environment that waits on I/O is called on a thread."""
    if trajectory.pool.waits_on_io:
        with anyio.move_on_after(step_timeout) as timer:
            await anyio.to_thread.run_sync(call, abandon_on_cancel=True)
        if timer.cancelled_caught:
            trajectory.abandon(TimeoutError(f"a reset or step took over the step_timeout of {step_timeout:g} s"))
    else:
        with Watchdog(step_timeout) as watchdog, watchdog.calling(trajectory.pool.name):
            call()
