"""An episode as chat messages. In the chat layout each turn's messages begin with those of the turn before."""

import json
from dataclasses import replace
from typing import Any

from gymverse_envs.rollout.prompt import Prompt, Situation, action_request, listed_actions, system_messages
from gymverse_envs.rollout.replies import Message, assistant_message
from gymverse_envs.rollout.trajectory import PromptTooLongError, Trajectory

Messages = list[Message]
Tools = list[dict[str, Any]] | None


def messages_at(prompt: Prompt, trajectory: Trajectory, turn: int, dropped: int = 0) -> Messages:
    """What the agent reads before its reply of that turn, less the `dropped` oldest turns. The task always stays."""
    situations = trajectory.situations
    if trajectory.opening:
        return _task_set_messages(prompt, trajectory, turn, dropped)
    if prompt.layout == "window":
        return window_messages(prompt, situations[turn], dropped)
    first = situations[dropped]
    shown = "\n".join(filter(None, (_shown(first), action_request(prompt))))
    task = "" if first.instructions in first.observation else first.instructions
    messages: Messages = [
        *system_messages(prompt, first),
        {"role": "user", "content": "\n\n".join(filter(None, (task, shown)))},
    ]
    for earlier in range(dropped, turn):
        messages.append(said := assistant_message(trajectory.replies[earlier], prompt.tools, earlier))
        answer = {"content": _shown(situations[earlier + 1])}
        if "tool_calls" in said:
            messages += [
                {"role": "tool", "tool_call_id": call["id"], "name": call["function"]["name"], **answer}
                for call in said["tool_calls"]
            ]
        else:
            messages.append({"role": "tool" if trajectory.replies[earlier].garbled_call else "user", **answer})
    return messages


def _task_set_messages(prompt: Prompt, trajectory: Trajectory, turn: int, dropped: int) -> Messages:
    """The row's own messages, with no word of ours. Each call has a result of its own."""
    messages = list(trajectory.opening)
    if prompt.system is not None:
        own = [messages.pop(0)["content"]] if messages[0]["role"] == "system" else []
        messages.insert(0, {"role": "system", "content": "\n\n".join([prompt.system, *own])})
    for earlier in range(dropped, turn):
        messages.append(said := assistant_message(trajectory.replies[earlier], True, earlier))
        messages += [
            {"role": "tool", "tool_call_id": call["id"], "name": call["function"]["name"], "content": result}
            for call, result in zip(said["tool_calls"], trajectory.tool_results[earlier], strict=True)
        ]
    return messages


def is_window(prompt: Prompt, trajectory: Trajectory) -> bool:
    """A task set's episodes are conversations in any layout."""
    return prompt.layout == "window" and not trajectory.opening


def window_messages(prompt: Prompt, situation: Situation, dropped: int, request: str | None = None) -> Messages:
    return prompt.messages(replace(situation, history=prompt.shown_history(situation)[dropped:]), request)


def in_openai_form(messages: Messages) -> Messages:
    """There, a call's arguments are JSON text."""

    def spelled(call: dict[str, Any]) -> dict[str, Any]:
        return call | {"function": call["function"] | {"arguments": json.dumps(call["function"]["arguments"])}}

    return [
        one | {"tool_calls": list(map(spelled, one["tool_calls"]))} if "tool_calls" in one else one for one in messages
    ]


def dropped_so_far(prompt: Prompt, trajectory: Trajectory) -> int:
    """A conversation does not get back what it has dropped. A window is built anew."""
    return trajectory.replies[-1].dropped_turns if trajectory.replies and not is_window(prompt, trajectory) else 0


def drop_more(prompt: Prompt, trajectory: Trajectory, turn: int, dropped: int) -> int:
    """Half of the turns that are left go at once, so that the next turns again share their opening."""
    turns = len(prompt.shown_history(trajectory.situations[turn])) if is_window(prompt, trajectory) else turn
    if dropped >= turns:
        raise PromptTooLongError
    return dropped + (turns - dropped + 1) // 2


def _shown(situation: Situation) -> str:
    return "\n".join(filter(None, (situation.observation, listed_actions(situation))))
