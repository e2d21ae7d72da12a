"""Agents that are sent chat messages, and of those the model behind an endpoint."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gymverse_envs.adapters.task_set import TaskSet
from gymverse_envs.agents.endpoint import NO_COMPLETION, ContextExceededError, Endpoint
from gymverse_envs.core.errors import UsageError
from gymverse_envs.rollout.conversation import Messages, drop_more, dropped_so_far, in_openai_form, messages_at
from gymverse_envs.rollout.loop import Agent
from gymverse_envs.rollout.prompt import Prompt
from gymverse_envs.rollout.replies import Reply, parts_of
from gymverse_envs.rollout.trajectory import Trajectory

_CUTS = {"length": "length", "max_tokens": "length", "content_filter": "filter"}

AgentFunction = Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    prompt: Prompt
    temperature: float | None
    max_tokens: int | None
    base_url: str | None
    seed: int
    extra_body: Mapping[str, Any] | None = None
    task_sets: Sequence[TaskSet] = ()


class ChatAgent(Agent):
    waits_on_io = True

    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt

    @abstractmethod
    def _ask(self, messages: Messages, trajectory: Trajectory) -> Reply:
        """A `UsageError` stops the run; any other error ends one episode."""

    def replies(self, trajectories: Sequence[Trajectory]) -> list[Reply | Exception]:
        try:
            return list(map(self._reply, trajectories))
        except UsageError:
            raise
        except Exception as error:
            return [error]  # it is asked for one reply at a time

    def _reply(self, trajectory: Trajectory) -> Reply:
        turn, dropped = len(trajectory.replies), dropped_so_far(self._prompt, trajectory)
        while True:
            messages = in_openai_form(messages_at(self._prompt, trajectory, turn, dropped))
            try:
                return replace(self._ask(messages, trajectory), dropped_turns=dropped)
            except ContextExceededError:
                dropped = drop_more(self._prompt, trajectory, turn, dropped)


class EndpointAgent(ChatAgent):
    """`openai:MODEL`."""

    concurrency = 16

    def __init__(self, model: str, options: AgentOptions) -> None:
        super().__init__(options.prompt)
        self._endpoint = Endpoint(options.base_url)
        self._request: dict[str, Any] = {"model": model}
        self._max_tokens = options.max_tokens
        if options.temperature is not None:
            self._request["temperature"] = options.temperature
        template = options.prompt.chat_template_kwargs
        self._extra = {**({"chat_template_kwargs": template} if template else {}), **(options.extra_body or {})}

    def _ask(self, messages: Messages, trajectory: Trajectory) -> Reply:
        optional = {"tools": trajectory.tools, self._endpoint.token_limit: self._max_tokens}
        request = {**self._request, "messages": messages} | {name: value for name, value in optional.items() if value}
        answer = self._endpoint.ask(request | self._extra)
        if not answer.get("choices"):
            raise ConnectionError(NO_COMPLETION)
        choice, usage = answer["choices"][0], answer.get("usage") or {}
        return Reply(
            **{"cut_off": _CUTS.get(choice.get("finish_reason")), **parts_of(choice.get("message") or {})},
            prompt_tokens=usage.get("prompt_tokens") or 0,
            completion_tokens=usage.get("completion_tokens") or 0,
        )

    def close(self) -> None:
        self._endpoint.close()
