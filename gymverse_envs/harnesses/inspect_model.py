"""An episode's conversation with one of Inspect's models."""

from collections.abc import Iterator
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ModelOutput,
    get_model,
)
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolInfo

from gymverse_envs.rollout.conversation import drop_more, dropped_so_far, messages_at
from gymverse_envs.rollout.prompt import Prompt
from gymverse_envs.rollout.replies import Call, Message, Reply
from gymverse_envs.rollout.trajectory import PromptTooLongError, Trajectory

_CUTS = {"max_tokens": "length", "content_filter": "filter"}


class Conversation:
    def __init__(self, prompt: Prompt, trajectory: Trajectory, state: TaskState) -> None:
        self._prompt, self._trajectory, self._state = prompt, trajectory, state
        self._said: list[ChatMessageAssistant] = []
        """The model's messages go back to it as they came, since a provider may have signed the thoughts in them."""

    async def reply(self) -> Reply | PromptTooLongError:
        """A conversation that outgrows the model's context drops its oldest turns."""
        tools = [ToolInfo(**tool["function"]) for tool in self._trajectory.tools or ()]
        dropped = dropped_so_far(self._prompt, self._trajectory)
        while (output := await get_model().generate(self.show(dropped), tools)).stop_reason == "model_length":
            try:
                dropped = drop_more(self._prompt, self._trajectory, len(self._said), dropped)
            except PromptTooLongError as error:
                return error
        self._said.append(output.message)
        self._state.output = output
        self._state.messages.append(output.message)
        return _reply_of(output, dropped)

    def show(self, dropped: int = 0) -> list[ChatMessage]:
        """What the model reads next, which also becomes the sample's messages in the log."""
        said = iter(self._said[dropped:])
        messages = messages_at(self._prompt, self._trajectory, len(self._said), dropped)
        self._state.messages = shown = [_converted(message, said) for message in messages]
        return shown


def _converted(message: Message, said: Iterator[ChatMessageAssistant]) -> Any:
    if message["role"] == "assistant":
        return next(said)
    if message["role"] == "tool":
        return ChatMessageTool(
            content=message["content"], tool_call_id=message["tool_call_id"], function=message["name"]
        )
    return (ChatMessageSystem if message["role"] == "system" else ChatMessageUser)(content=message["content"])


def _reply_of(output: ModelOutput, dropped: int) -> Reply:
    calls = output.message.tool_calls or ()
    return Reply(
        output.message.text,
        tuple(Call(call.function, None if call.parse_error else call.arguments, call.id) for call in calls),
        cut_off=_CUTS.get(output.stop_reason),
        dropped_turns=dropped,
    )
