"""An episode's prompts as token ids, within the token limit.

In the chat layout, a turn's ids are those of the turn before, the reply's as they were sampled, and the ids of what
the template adds for the new observation. Where the template shows an earlier turn otherwise than it was sampled, as
when it leaves out old thoughts, the template wins, and the ids part ways there.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from envrl_trl.batching.packing import Tokens, shared_length
from envrl_trl.inference.template import MARK, ChatTemplate
from gymverse_envs import Prompt, TaskSet, UsageError
from gymverse_envs.rollout import (
    Messages,
    PromptTooLongError,
    Trajectory,
    drop_more,
    is_window,
    messages_at,
    window_messages,
)


class Context(NamedTuple):
    """A prompt, as the template gives it and as the model reads it."""

    text: str = ""
    ids: Tokens = ()
    dropped: int = 0
    """How many of the oldest turns it leaves out."""


class Encoder:
    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        prompt: Prompt,
        context: int | None,
        max_reply_tokens: int,
        task_sets: Sequence[TaskSet] = (),
    ) -> None:
        self.template = ChatTemplate(tokenizer, prompt, task_sets)
        if context is not None and max_reply_tokens >= context:
            raise UsageError(
                f"A reply of {max_reply_tokens} tokens leaves no room for a prompt in a context of {context}. "
                "Lower max_completion_length (--max-tokens in eval)."
            )
        self.prompt, self.max_reply_tokens = prompt, max_reply_tokens
        self.context = context or 2**31
        self.max_prompt_tokens = min(prompt.max_prompt_tokens or self.context, self.context - max_reply_tokens)
        self.stop_ids = self.template.stop_ids

    def also_stop_at(self, ids: int | Collection[int] | None) -> None:
        """Takes the `eos_token_id` of a model's generation settings."""
        self.stop_ids |= {ids} if isinstance(ids, int) else set(ids or ())

    def encode(self, trajectory: Trajectory, replies: Sequence[Tokens], before: Context | None) -> Context:
        """The prompt that follows `replies`, the ids of the episode's replies so far. `before` is the last prompt."""
        turn = len(replies)
        if trajectory.is_continued:
            text = trajectory.opening[0]["content"]
            if len(ids := self.template.ids(text, is_whole=True)) > self.max_prompt_tokens:
                raise PromptTooLongError
            return Context(text, ids)
        if is_window(self.prompt, trajectory):
            return self._window(trajectory, turn, None)
        context = self._next(trajectory, turn, before or Context(), replies[-1] if before else ())
        while len(context.ids) > self.max_prompt_tokens:
            context = Context(dropped=drop_more(self.prompt, trajectory, turn, context.dropped))
            for kept in range(context.dropped, turn + 1):
                context = self._next(trajectory, kept, context, replies[kept - 1] if context.ids else ())
        return context

    def encode_request(self, trajectory: Trajectory, turn: int, asked: Tokens, dropped: int, request: str) -> Tokens:
        """A turn's prompt, whose ids were `asked`, with a head's request in the place of the one for an action."""
        if is_window(self.prompt, trajectory):
            return self._window(trajectory, turn, request).ids
        messages = messages_at(self.prompt, trajectory, turn, dropped)
        branch = _with_last(messages, f"{messages[-1]['content']}\n{request}")
        texts = (self.template.render(some, trajectory.tools) for some in (messages, branch))
        return self._changed(asked, *texts)

    def observation_span(self, trajectory: Trajectory, turn: int, asked: Tokens, dropped: int) -> slice:
        """Where a turn's observation lies in its prompt, whose ids were `asked`. It is empty if it follows no reply."""
        template, observation = self.template, trajectory.situations[turn].observation
        if dropped == turn:
            return slice(0, 0)
        messages = messages_at(self.prompt, trajectory, turn, dropped)
        marked = _with_last(messages, MARK + messages[-1]["content"].removeprefix(observation))
        head, _, tail = template.render(marked, trajectory.tools).rpartition(MARK)
        start = template.last_boundary(head, len(head))
        ending = template.ids(template.render(messages, trajectory.tools)[start:])
        before = shared_length(ending, template.ids(head[start:]))
        after = shared_length(ending[::-1], template.ids(tail)[::-1])
        return slice(max(1, len(asked) - len(ending) + before), len(asked) - after)

    def _next(self, trajectory: Trajectory, turn: int, before: Context, reply: Tokens) -> Context:
        template = self.template
        text = template.render(messages_at(self.prompt, trajectory, turn, before.dropped), trajectory.tools)
        if reply and text.startswith(before.text):
            body = reply[:-1] if reply[-1] in self.stop_ids else reply  # the template says how a turn ends
            sampled = template.text(body)
            for spelling in (sampled, template.without_special_tokens(sampled)):
                if (end := _end_of(spelling, text, len(before.text))) is not None:
                    return Context(text, before.ids + body + template.ids(text[end:]), before.dropped)
        return Context(text, self._changed(before.ids, before.text, text), before.dropped)

    def _changed(self, ids: Tokens, text: str, new_text: str) -> Tokens:
        """Ids for `new_text` that keep those of `text` for as long as the two agree."""
        start = self.template.last_boundary(text, shared_length(text, new_text))
        ending = self.template.ids(text[start:]) if start else ()
        if ending and ids[-len(ending) :] == ending:
            return ids[: -len(ending)] + self.template.ids(new_text[start:])
        return self.template.ids(new_text)

    def _window(self, trajectory: Trajectory, turn: int, request: str | None) -> Context:
        situation, tried = trajectory.situations[turn], {}

        def fits(dropped: int) -> bool:
            text = self.template.render(window_messages(self.prompt, situation, dropped, request), trajectory.tools)
            tried[dropped] = Context(text, self.template.ids(text), dropped)
            return len(tried[dropped].ids) <= self.max_prompt_tokens

        pairs = len(self.prompt.shown_history(situation))
        dropped = 0 if fits(0) else bisect_left(range(pairs + 1), True, lo=1, key=fits)
        if dropped > pairs:
            raise PromptTooLongError
        return tried[dropped]


def _with_last(messages: Messages, content: str) -> Messages:
    return [*messages[:-1], messages[-1] | {"content": content}]


def _end_of(reply: str, text: str, start: int) -> int | None:
    """Where a reply ends, if the text has it at `start`. Templates trim replies and space JSON as they like."""
    if text.startswith(reply, start):
        return start + len(reply)
    place = start
    for character in reply:
        if character.isspace():
            place += text.startswith(character, place)
            continue
        while text[place : place + 1].isspace():
            place += 1
        if not text.startswith(character, place):
            return None
        place += 1
    return place
