"""A tokenizer with its chat template: from messages to text and ids, and from sampled ids to a reply."""

import copy
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase
from trl.chat_template_utils import (
    add_response_schema,
    get_chat_template_end_of_turn_token_id,
    parse_response,
    supports_tool_calling,
)

from envrl_trl.batching.packing import Tokens, shared_length
from gymverse_envs import Prompt, TaskSet, UsageError
from gymverse_envs.core import ACT, without_reasoning
from gymverse_envs.rollout import Call, Message, Messages, Reply, Tools, assistant_message, parts_of

MARK = "zq7markq7z"
"""Stands in for a text, to find where a template puts it."""
_BRACKET = re.compile(r"[<>\[\]|]")
_QUESTION: Message = {"role": "user", "content": "Well?"}
_BARE_TEMPLATE = "{% for message in messages %}{{ message.content + eos_token }}{% endfor %}"


class ChatTemplate:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, prompt: Prompt, task_sets: Sequence[TaskSet] = ()) -> None:
        self.name = tokenizer.name_or_path or "The model"
        has_tools = prompt.tools or any(one.tools for one in task_sets)
        if not tokenizer.chat_template and task_sets and all(one.is_continued for one in task_sets):
            tokenizer = copy.copy(tokenizer)
            tokenizer.chat_template = _BARE_TEMPLATE
        if not tokenizer.chat_template:
            raise UsageError(
                f"{self.name} has no chat template. "
                "Use its instruction-tuned version, or set chat_template on its tokenizer."
            )
        self._tokenizer = copy.copy(tokenizer)  # the schema below is not to be saved with the model
        self._prompt = prompt
        if not getattr(tokenizer, "response_template", None):
            with suppress(ValueError):  # then a reply is plain text
                add_response_schema(self._tokenizer)
        self._fields = (getattr(self._tokenizer, "response_template", None) or {}).get("fields", {})
        added = tokenizer.added_tokens_decoder.values()
        self._special = _any_of([token.content for token in added if token.special])
        written = [token.content for token in added if token.content in str(tokenizer.chat_template)]
        markers = [token.content for token in added if token.special]
        markers += [text for text in written if _BRACKET.search(text) and "think>" not in text]
        self._markers = _any_of([marker for marker in markers if marker.strip()])
        self._as_text = lru_cache(2**14)(self._escaped)
        self._reply_ids = lru_cache(2**12)(self._find_reply_ids)
        if has_tools:
            self._require_tools()
        found = get_chat_template_end_of_turn_token_id(tokenizer)
        self._end_of_turn: int = tokenizer.eos_token_id if found is None else found
        examples = [Reply(MARK), Reply("", (Call(ACT.name, {ACT.argument: MARK}),))][: 1 + has_tools]
        self.stop_ids = frozenset({self._end_of_turn, tokenizer.eos_token_id} - {None})
        tools = [ACT.schema()] if has_tools else None
        self.stop_ids |= {self.reply_ids(example, tools)[-1] for example in examples}
        self._answers_garbled_calls = prompt.tools and self._shows_lone_results()

    def render(self, messages: Messages, tools: Tools, asks: bool = True) -> str:
        shown = [
            message | {"content": self._as_text(message["content"], message["role"] == "assistant")}
            for message in messages
        ]
        text = self._tokenizer.apply_chat_template(
            shown, tools=tools, add_generation_prompt=asks, tokenize=False, **self._prompt.chat_template_kwargs
        )
        return text.encode(errors="replace").decode()  # tokenizers refuse lone surrogates

    def ids(self, text: str, is_whole: bool = False) -> Tokens:
        """A whole text, outside any template, gets the tokens that the tokenizer puts around one."""
        return tuple(self._tokenizer.encode(text, add_special_tokens=is_whole, verbose=False))

    def text(self, ids: Sequence[int], skips_special: bool = False) -> str:
        return self._tokenizer.decode(list(ids), skip_special_tokens=skips_special)

    def without_special_tokens(self, text: str) -> str:
        return self._special.sub("", text)

    def last_boundary(self, text: str, end: int) -> int:
        """Where the last special token before `end` starts, or 0. No token reaches across such a place."""
        return max((token.start() for token in self._special.finditer(text, 0, end)), default=0)

    def read(self, ids: Tokens, prompt: Tokens, tools: Tools, is_cut_off: bool) -> dict[str, Any]:
        """A `Reply`'s arguments, as a server would read them. A thought or call that was cut off is never played."""
        text = self.text(ids, skips_special=True)
        if is_cut_off and "</think>" not in text and self.text(prompt[-8:]).rstrip().endswith("<think>"):
            return {"content": "", "thought": text}
        if not self._fields:
            return {"content": text}
        parts = parts_of(parse_response(self._tokenizer, list(ids), prefix=list(prompt), tools=tools))
        if parts["calls"] and (is_cut_off or not tools):
            parts |= {"calls": (), "content": without_reasoning(text).strip()}
        if tools and not parts["calls"] and self._answers_garbled_calls:
            field = self._fields["tool_calls"]
            opening = field.get("open_pattern") or re.escape(field["open"])
            parts["garbled_call"] = bool(re.search(opening, self.text(ids)))
        return parts | {name: self._special.sub("", parts[name]) for name in ("content", "thought") if name in parts}

    def reply_ids(self, reply: Reply, tools: Tools) -> Tokens:
        """What the model would have to sample for a reply, up to the token that ends it."""
        return self._reply_ids(json.dumps([assistant_message(reply, bool(tools)), tools]))

    def _find_reply_ids(self, key: str) -> Tokens:
        message, tools = json.loads(key)
        asked, said = self.render([_QUESTION], tools), self.render([_QUESTION, message], tools, asks=False)
        spoken = self._as_text(message["content"], True).encode(errors="replace").decode()
        opening = asked.rstrip().removesuffix("<think>")
        if said.startswith(asked):
            text = said[len(asked) :]
        elif opening != asked.rstrip() and said.startswith(opening):  # the thought that it opens has to be closed
            text = "</think>\n\n" + without_reasoning(said[len(opening) :]).lstrip()
        else:
            return (*self.ids(spoken), self._end_of_turn)
        spoken = spoken.strip()
        ends = list(self._special.finditer(text, max(0, text.rfind(spoken)) if spoken else 0))
        if spoken and ends:
            return self.ids(text[: ends[0].end()])
        ids = self.ids(text.rstrip())
        if stops := [place for place, token in enumerate(ids) if token in self.stop_ids]:
            return ids[: stops[0] + 1]
        if ends and not text[ends[-1].end() :].strip():
            return ids
        # In some templates, only the mark of the next speaker ends a turn.
        answer = {"role": "tool", "name": ACT.name, "content": MARK} if "tool_calls" in message else _QUESTION
        later = self.render([_QUESTION, message, answer], tools)
        following = self._special.search(later, shared_length(said, later))
        return (*ids, self.ids(following[0])[0] if following else self._end_of_turn)

    def _require_tools(self) -> None:
        example = [_QUESTION, assistant_message(Reply("", (Call(ACT.name, {ACT.argument: "a"}),)), True)]
        try:
            shows = supports_tool_calling(self._tokenizer) and ACT.description in self.render(example, [ACT.schema()])
        except (TemplateError, TypeError):
            shows = False
        if not shows:
            raise UsageError(
                f"{self.name} cannot take use_tools (--tools in eval): its chat template has no tools. "
                "Leave that out, or choose a model that calls tools."
            )
        if "tool_calls" not in self._fields:
            raise UsageError(
                f"{self.name} cannot take use_tools (--tools in eval): TRL cannot read the tool calls of its chat "
                "template. Set response_template on its tokenizer."
            )

    def _shows_lone_results(self) -> bool:
        messages = [_QUESTION, {"role": "assistant", "content": "a"}, {"role": "tool", "content": MARK}]
        try:
            return MARK in self.render(messages, [ACT.schema()])
        except TemplateError:
            return False

    def _escaped(self, content: str, is_reply: bool) -> str:
        """Break up the spelling of the template's marks, so that an observation or an action cannot end a turn."""
        marks = self._special if is_reply else self._markers
        return marks.sub(lambda token: f"{token[0][0]} {token[0][1:]}", content)


def _any_of(tokens: Sequence[str]) -> re.Pattern[str]:
    longest_first = sorted((token for token in tokens if len(token) > 1), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
