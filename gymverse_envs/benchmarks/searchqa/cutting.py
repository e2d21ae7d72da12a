"""Search-R1's cut of an observation to a number of tokens."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from gymverse_envs.benchmarks.files import Location
from gymverse_envs.core.deadlines import untimed
from gymverse_envs.core.errors import UsageError, check_count, describe, require_extra


class TokenLimit(NamedTuple):
    tokens: int
    tokenizer: str

    @classmethod
    def of(cls, tokens: int | None, tokenizer: Location | None) -> Self | None:
        if tokens is None and tokenizer is None:
            return None
        if tokens is None or tokenizer is None:
            raise UsageError("Give max_observation_tokens together with the tokenizer that counts them, or neither.")
        require_extra("searchqa", "max_observation_tokens", "tokenizers")
        return cls(check_count("max_observation_tokens", tokens), str(tokenizer))

    def cut(self, text: str) -> str:
        readable = text.encode(errors="replace").decode()  # a lone surrogate becomes one character, so offsets hold
        spans = _load(self.tokenizer).encode(readable, add_special_tokens=False).offsets
        if len(spans) <= self.tokens:
            return text
        # Where the limit falls among the tokens of one character, that character goes.
        return text[: min(spans[self.tokens - 1][1], spans[self.tokens][0])]


@cache
def _load(name: str) -> Any:
    from tokenizers import Tokenizer

    path = Path(name).expanduser()
    file = path / "tokenizer.json" if path.is_dir() else path
    try:
        with untimed():
            tokenizer = Tokenizer.from_file(str(file)) if path.exists() else Tokenizer.from_pretrained(name)
    except Exception as error:
        advice = "Name a model on the Hub, its folder, or a tokenizer.json."
        raise UsageError(f"The tokenizer {name} cannot be loaded. {advice} {describe(error):.200}") from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
