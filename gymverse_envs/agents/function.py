"""The user's own agent: a function from chat messages to a reply, plain or async, or a factory that makes one."""

import inspect
from collections.abc import Mapping
from typing import Any

from gymverse_envs.agents.chat import AgentFunction, ChatAgent
from gymverse_envs.core.awaiting import results_of
from gymverse_envs.core.calls import ToolCall
from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.replies import read_reply
from gymverse_envs.rollout.conversation import Messages
from gymverse_envs.rollout.prompt import Prompt
from gymverse_envs.rollout.replies import Call, Reply, parts_of
from gymverse_envs.rollout.trajectory import Trajectory

_AT_ONCE = 16
"""For agents that can be expected to bear it: a plain function may keep state between its calls."""


class FunctionAgent(ChatAgent):
    def __init__(self, given: AgentFunction, prompt: Prompt) -> None:
        super().__init__(prompt)
        self._given, self._is_factory = given, is_factory(given)
        self._made: dict[Trajectory, AgentFunction] = {}
        self.concurrency = _AT_ONCE if inspect.iscoroutinefunction(given) else 1

    def _ask(self, messages: Messages, trajectory: Trajectory) -> Reply:
        if self._is_factory and trajectory not in self._made:
            self._made[trajectory] = made = _call(self._given, trajectory)
            if not callable(made):
                raise UsageError(
                    "An agent that takes no messages is a factory, and must return a function of the messages, "
                    f"not {type(made).__name__}."
                )
        answer = _call(self._made.get(trajectory, self._given), trajectory, messages)
        answer = answer.model_dump() if hasattr(answer, "model_dump") else answer
        if isinstance(answer, Mapping):
            return Reply(**parts_of(answer))
        if not isinstance(answer, str):
            raise UsageError(
                f"An agent function must return its reply as a str or a message's dict, not as {type(answer).__name__}."
            )
        if trajectory.tools and isinstance(call := read_reply(answer, lambda text: False), ToolCall):
            return Reply("", (Call(call.name, call.arguments),))
        return Reply(answer)

    def forget(self, trajectory: Trajectory) -> None:
        self._made.pop(trajectory, None)


def is_factory(given: AgentFunction) -> bool:
    """A class, or a function with no place for the messages."""
    if inspect.isclass(given):
        return True
    try:
        return inspect.signature(given).parameters.keys() <= {"tools"}
    except ValueError:  # a built-in one
        return False


def _call(function: AgentFunction, trajectory: Trajectory, *messages: Messages) -> Any:
    wants_tools = bool(trajectory.tools) and "tools" in inspect.signature(function).parameters
    return results_of([function(*messages, tools=trajectory.tools) if wants_tools else function(*messages)])[0]
