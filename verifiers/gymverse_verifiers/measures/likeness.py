"""How alike two environments are: in meaning, by embeddings, and in the shape of their code."""

import io
import keyword
import textwrap
import tokenize
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gymverse_envs.core.errors import UsageError, describe, require_extra
from gymverse_verifiers.sample import Sample

Vector = NDArray[np.float64]

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
NEAR_COPY_DISTANCE = 0.25
NEAR_COPY_CODE = 0.5

_PIECE_CHARACTERS = 500  # the default model reads 256 tokens, and drops the rest
_EPISODE_CHARACTERS = 2000
_RUN_TOKENS = 12
_KEPT_TOKENS = (tokenize.NAME, tokenize.OP, tokenize.NUMBER, tokenize.STRING)


@dataclass(frozen=True)
class Profile:
    name: str
    vector: Vector
    shape: frozenset[tuple[str, ...]]
    file: str = ""

    def distance(self, other: "Profile") -> float:
        return distance(self.vector, other.vector)

    def shared_code(self, other: "Profile") -> float:
        """The share of the shorter file that the other has too. Two classes of one file are not compared."""
        if not (self.shape and other.shape) or (self.file and self.file == other.file):
            return 0.0
        return len(self.shape & other.shape) / min(len(self.shape), len(other.shape))

    def is_near_copy(self, other: "Profile", threshold: float = NEAR_COPY_DISTANCE) -> bool:
        return self.distance(other) < threshold or self.shared_code(other) > NEAR_COPY_CODE


class Embedder:
    """Loads its model when first asked."""

    def __init__(self, model: str = DEFAULT_EMBEDDER) -> None:
        require_extra("synth", "Measuring diversity", "sentence_transformers")
        self.name = model
        self._known: dict[str, Vector] = {}

    def embed(self, text: str) -> Vector:
        """Of length 1."""
        if text not in self._known:
            pieces = textwrap.wrap(text, _PIECE_CHARACTERS) or [" "]
            vectors = self._model.encode(pieces, normalize_embeddings=True, show_progress_bar=False)
            self._known[text] = _unit(np.average(vectors, axis=0, weights=list(map(len, pieces))))
        return self._known[text]

    def profile(self, name: str, sample: Sample) -> Profile:
        """The rules count for half, and the episodes for the other half."""
        episodes = _unit(sum(self.embed(text[:_EPISODE_CHARACTERS]) for text in sample.episodes.values()))
        vector = _unit(self.embed(sample.rules) + episodes)
        return Profile(name, vector, shape_of(sample.source), str(sample.file or ""))

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        try:
            # On a GPU, Transformers would fetch kernels from the Hub, and fail without a network.
            return SentenceTransformer(self.name, model_kwargs={"use_kernels": False})
        except (OSError, ValueError) as error:
            raise UsageError(f"The embedding model {self.name} cannot be loaded. {describe(error)[:300]}") from None


def distance(one: Vector, other: Vector) -> float:
    """1 less the cosine."""
    return max(0.0, 1 - float(one @ other))


def shape_of(source: str) -> frozenset[tuple[str, ...]]:
    """Runs of tokens, with names, numbers and texts blanked, so that a new skin on old code changes nothing."""
    tokens: list[str] = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type in _KEPT_TOKENS:
                is_fixed = token.type == tokenize.OP or keyword.iskeyword(token.string)
                tokens.append(token.string if is_fixed else tokenize.tok_name[token.type])
    return frozenset(tuple(tokens[start : start + _RUN_TOKENS]) for start in range(len(tokens) - _RUN_TOKENS + 1))


def _unit(vector: Sequence[float] | Any) -> Vector:
    return np.asarray(vector, dtype=np.float64) / np.linalg.norm(vector)
