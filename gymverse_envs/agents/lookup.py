"""Make the agent that a user names."""

from collections.abc import Sequence
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from gymverse_envs.agents.chat import AgentFunction, AgentOptions
from gymverse_envs.agents.function import FunctionAgent
from gymverse_envs.agents.scripted import RandomAgent, SolverAgent, has_solver, plays_by_oracle
from gymverse_envs.core.errors import UsageError, suggestion
from gymverse_envs.core.references import load_reference
from gymverse_envs.rollout.loop import Agent
from gymverse_envs.rollout.pools import EnvPool


def resolve_agent(agent: str | AgentFunction) -> str | AgentFunction:
    """The user's own code, where `agent` names it as path/to/file.py:name or module:name."""
    location = agent.rpartition(":")[0] if isinstance(agent, str) else ""
    if not location or location.partition(":")[0] in entry_points(group="gymverse.agents").names:
        return agent
    package = location.partition(".")[0]
    if not (location.endswith(".py") or (package.isidentifier() and find_spec(package))):
        return agent
    if not callable(found := load_reference(str(agent))):
        raise UsageError(f"{agent} must be a function or a class, not {type(found).__name__}.")
    return found


def make_agent(agent: str | AgentFunction, pools: Sequence[EnvPool], options: AgentOptions) -> Agent:
    kind, _, model = agent.partition(":") if isinstance(agent, str) else ("", "", "")
    if options.base_url is not None and kind != "openai":
        raise UsageError("A base URL is only for the agent openai:MODEL. Name that agent, or leave the URL out.")
    if options.extra_body is not None and kind != "openai":
        raise UsageError("An extra body is only for the agent openai:MODEL. Name that agent, or leave it out.")
    if callable(agent):
        return FunctionAgent(agent, options.prompt)
    if agent == "random":
        return RandomAgent()
    if agent == "solver":
        if lacking := [pool.name for pool in pools if not has_solver(pool)]:
            raise UsageError(f"{lacking[0]} has no solver. Choose another agent, such as random.")
        return SolverAgent()
    makers = entry_points(group="gymverse.agents")
    if kind in makers.names and model:
        return makers[kind].load()(model, options)
    known = ["solver", "random", *(f"{name}:MODEL" for name in sorted(makers.names)), "FILE.py:NAME"]
    raise UsageError(f"Unknown agent {agent!r}.{suggestion(str(agent), known)} Choose from: {', '.join(known)}.")


def model_files(agent: str | AgentFunction) -> Sequence[Path]:
    """What a local model is loaded from. The maker of such an agent lists them, as its attribute `files_of`."""
    kind, _, model = agent.partition(":") if isinstance(agent, str) else ("", "", "")
    makers = entry_points(group="gymverse.agents")
    return getattr(makers[kind].load(), "files_of", lambda _: ())(model) if kind in makers.names and model else ()


def describe_agent(name: str, pools: Sequence[EnvPool]) -> str:
    """A solver's score says nothing of an agent, and an oracle's not even that the task can be done from its text."""
    if name != "solver":
        return name
    by_oracle = [pool.name for pool in pools if plays_by_oracle(pool)]
    return f"solver, which in {', '.join(by_oracle)} is an oracle that sees hidden state" if by_oracle else name
