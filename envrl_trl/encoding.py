"""Prompts and targets as token ids, within the token limit."""

import re
from bisect import bisect_left
from dataclasses import replace
from typing import Any

from transformers import AutoConfig, AutoTokenizer

from envrl_trl.packing import Tokens
from envrl_trl.trl_bridge import end_of_turn_id
from gymverse_envs import Prompt, Situation, UsageError
from gymverse_envs.agents.game import PromptTooLongError
from gymverse_envs.core.errors import describe


def load_tokenizer(model: str, **options: Any) -> Any:
    try:
        return AutoTokenizer.from_pretrained(model, **options)
    except Exception as error:
        raise UsageError(
            f"No tokenizer can be loaded from {model!r}. Name a model's folder or its id on the Hugging Face Hub. "
            + describe(error)[:200]
        ) from error


def load_config(model: str, **options: Any) -> Any:
    try:
        return AutoConfig.from_pretrained(model, **options)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"No model can be loaded from {model!r}. If it holds only an adapter, merge that into its base model. "
            + describe(error)[:200]
        ) from error


def require_chat_template(tokenizer: Any) -> None:
    if not tokenizer.chat_template:
        raise UsageError(
            f"{tokenizer.name_or_path or 'The model'} has no chat template. "
            "Use its instruction-tuned version, or set chat_template on its tokenizer."
        )


def context_length(config: Any) -> int | None:
    return getattr(config.get_text_config(), "max_position_embeddings", None)


class Encoder:
    def __init__(self, tokenizer: Any, prompt: Prompt, context: int | None, max_reply_tokens: int) -> None:
        require_chat_template(tokenizer)
        if context is not None and max_reply_tokens >= context:
            raise UsageError(
                f"A reply of {max_reply_tokens} tokens leaves no room for a prompt in a context of {context}. "
                "Lower max_completion_length (--max-tokens in eval)."
            )
        self.prompt = prompt
        self.context = context or 2**31
        self.max_prompt_tokens = min(prompt.max_prompt_tokens or self.context, self.context - max_reply_tokens)
        self.end_of_turn = end_of_turn_id(tokenizer)
        self._tokenizer = tokenizer
        special = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._special = re.compile("|".join(re.escape(token) for token in special if len(token) > 1) or "(?!)")

    def encode_prompt(self, situation: Situation, request: str | None = None) -> tuple[Tokens, int]:
        """The ids, and how many of the oldest observation-action pairs were dropped to make them fit."""
        history = self.prompt.shown_history(situation)
        tried: dict[int, Tokens] = {}

        def fits(dropped: int) -> bool:
            messages = self.prompt.messages(replace(situation, history=history[dropped:]), request)
            text = self._tokenizer.apply_chat_template(
                [{**message, "content": self._as_text(message["content"])} for message in messages],
                add_generation_prompt=True,
                tokenize=False,
                **self.prompt.chat_template_kwargs,
            )
            tried[dropped] = self._ids(text)
            return len(tried[dropped]) <= self.max_prompt_tokens

        dropped = 0 if fits(0) else bisect_left(range(len(history) + 1), True, lo=1, key=fits)
        if dropped > len(history):
            raise PromptTooLongError
        return tried[dropped], dropped

    def encode_target(self, text: str) -> Tokens:
        return (*self._ids(self._as_text(text)), self.end_of_turn)

    def decode(self, ids: Tokens) -> str:
        return self._tokenizer.decode(list(ids), skip_special_tokens=True)

    def _as_text(self, content: str) -> str:
        """Break up the spelling of control tokens, so that an observation or an action cannot end a chat turn."""
        content = content.encode(errors="replace").decode()  # tokenizers refuse lone surrogates
        return self._special.sub(lambda token: f"{token[0][0]} {token[0][1:]}", content)

    def _ids(self, text: str) -> Tokens:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))
