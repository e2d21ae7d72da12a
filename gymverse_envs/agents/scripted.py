"""The agents that need no model: an environment's solver, and random play."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from gymverse_envs.benchmarks.base import BenchmarkEnv
from gymverse_envs.core.solving import Solve, SolverRun, find_solve
from gymverse_envs.core.tools import call_for, task_class_of
from gymverse_envs.rollout.loop import Agent
from gymverse_envs.rollout.pools import EnvPool
from gymverse_envs.rollout.prompt import Prompt
from gymverse_envs.rollout.replies import Call, Reply
from gymverse_envs.rollout.trajectory import Trajectory


class _ScriptedAgent(Agent):
    def replies(self, trajectories: Sequence[Trajectory]) -> list[Reply | Exception]:
        return list(map(self._reply, trajectories))

    def _reply(self, trajectory: Trajectory) -> Reply | Exception:
        try:
            command = self._command(trajectory)
            call = call_for(trajectory.env, trajectory.episode.env_id, command) if trajectory.tools else None
        except Exception as error:
            return error
        return Reply(command) if call is None else Reply("", (Call(call.name, call.arguments),))

    @abstractmethod
    def _command(self, trajectory: Trajectory) -> str: ...


class SolverAgent(_ScriptedAgent):
    def __init__(self) -> None:
        self._solvers: dict[Trajectory, Any] = {}

    def _command(self, trajectory: Trajectory) -> str:
        return self._solver(trajectory)(trajectory.episode.final_observation)

    def _solver(self, trajectory: Trajectory) -> Any:
        if trajectory not in self._solvers:
            self._solvers[trajectory] = solver_for(trajectory.env, trajectory.episode.env_id)
        return self._solvers[trajectory]

    def forget(self, trajectory: Trajectory) -> None:
        self._solvers.pop(trajectory, None)


class RandomAgent(_ScriptedAgent):
    def _command(self, trajectory: Trajectory) -> str:
        if hasattr(trajectory.unwrapped, "sample_action"):
            # The environment's draws follow from its seed, so each repeat takes other ones.
            return [trajectory.unwrapped.sample_action() for _ in range(1 + (trajectory.episode.repeat or 0))][-1]
        rng = Random(f"{trajectory.episode.attempt}/{len(trajectory.replies)}")
        if trajectory.admissible_actions[-1]:
            return rng.choice(trajectory.admissible_actions[-1])
        if hasattr(trajectory.unwrapped, "sample_random_action"):
            return trajectory.unwrapped.sample_random_action()
        trajectory.env.action_space.seed(rng.getrandbits(32))
        return trajectory.env.action_space.sample()


def as_demonstration(trajectory: Trajectory, prompt: Prompt) -> Trajectory:
    """Replace a solver's bare commands with the replies that the prompt asks for. Tool calls are those already."""
    if not trajectory.tools:
        trajectory.replies = [
            replace(reply, content=prompt.reply(reply.content if reply.is_mistake else step.action))
            for reply, step in zip(trajectory.replies, trajectory.episode.steps, strict=True)
        ]
    return trajectory


def solver_for(env: Any, env_id: str) -> Callable[[str], str]:
    """For the episode just reset."""
    if has_own_solver(env) or _has_sandboxed_solver(env):
        return env.unwrapped.solver()
    if (solve := solve_of(env, env_id) or _by_oracle(env)) is None:
        raise LookupError(f"{env_id} has no solver")
    return SolverRun(solve)


def has_own_solver(env: Any) -> bool:
    """Whether it is a benchmark with a `Solver`. The others are played by their oracle."""
    inner = getattr(env, "unwrapped", env)
    return isinstance(inner, BenchmarkEnv) and hasattr(inner, "solver")


def _has_sandboxed_solver(env: Any) -> bool:
    return getattr(getattr(env, "unwrapped", env), "has_solver", None) is True


def _by_oracle(env: Any) -> Solve | None:
    env = getattr(env, "unwrapped", env)

    def solve(opening: str) -> Generator[str, str, None]:
        for action in env.oracle():  # noqa: UP028 (a list's iterator cannot be sent the observations)
            yield action

    return solve if hasattr(env, "oracle") else None


def has_solver(pool: EnvPool) -> bool:
    """A benchmark's oracle counts as one."""
    pool.give_back(env := pool.borrow())
    return bool(solve_of(env, pool.env_id) or _by_oracle(env)) or _has_sandboxed_solver(env)


def plays_by_oracle(pool: EnvPool) -> bool:
    pool.give_back(env := pool.borrow())
    return not (has_own_solver(env) or solve_of(env, pool.env_id)) and bool(_by_oracle(env))


def solve_of(env: object, env_id: str) -> Solve | None:
    task = task_class_of(env, env_id)
    return find_solve(task) if task else None
