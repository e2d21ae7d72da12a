"""How alike two environments are in what they do, and whether one is a copy of the other."""

import re
import textwrap
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gymverse_envs import UsageError
from gymverse_envs.benchmarks import Stamp
from gymverse_envs.core import describe, require_extra
from gymverse_verifiers.measures.behaviour import Command, answers_of, commands_of, play_of, traits_of
from gymverse_verifiers.measures.cache import cached
from gymverse_verifiers.measures.recording import Recording
from gymverse_verifiers.measures.structure import Structure, structure_of

Vector = NDArray[np.float64]

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
NEAR_COPY_DISTANCE = 0.25
NEAR_COPY_CODE = 0.5

_SAME_STORY = 0.25
_LEAST_WORDS, _KEPT_WORDS = 8, 0.6
_PIECE_CHARACTERS = 500  # the default model reads 256 tokens, and drops the rest


class Embedder:
    """Loads its model when first asked for a text that is not in the cache."""

    def __init__(self, model: str = DEFAULT_EMBEDDER) -> None:
        require_extra("synth", "Measuring diversity", "sentence_transformers")
        self.name = model

    def embed(self, text: str) -> Vector:
        """Of length 1."""
        pieces = textwrap.wrap(text, _PIECE_CHARACTERS) or [" "]
        return np.array(cached("embedding", [self.name, self._files, pieces], lambda: self._encode(pieces)))

    def _encode(self, pieces: list[str]) -> Any:
        vectors = self._model.encode(pieces, normalize_embeddings=True, show_progress_bar=False)
        mean = np.average(vectors, axis=0, weights=list(map(len, pieces)))
        return (mean / np.linalg.norm(mean)).tolist()

    @cached_property
    def _files(self) -> list[Stamp]:
        """A model in a folder may be trained further under the same name."""
        return [Stamp.of(file) for file in sorted(Path(self.name).rglob("*")) if file.is_file()] if self.name else []

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        try:
            # On a GPU, Transformers would fetch kernels from the Hub, and fail without a network.
            return SentenceTransformer(self.name, model_kwargs={"use_kernels": False})
        except (OSError, ValueError) as error:
            raise UsageError(f"The embedding model {self.name} cannot be loaded. {describe(error)[:300]}") from None


@dataclass(frozen=True, kw_only=True, eq=False)
class Profile:
    name: str
    rules: str
    meaning: Vector
    source: str
    structure: Structure
    commands: list[Command]
    traits: frozenset[Hashable]
    play: str
    answers: str

    @classmethod
    def of(cls, name: str, recording: Recording, embedder: Embedder) -> Self:
        return cls(
            name=name,
            rules=recording.rules,
            meaning=embedder.embed(recording.rules),
            source=recording.source,
            structure=structure_of(recording.source),
            commands=sorted(commands_of(recording.opening).values()),
            traits=traits_of(recording),
            play=play_of(recording),
            answers=answers_of(recording),
        )

    def distance(self, other: Self) -> float:
        """From 0 to 1. The code counts for half and the behaviour for the other half; the story does not count."""
        if self._plays_like(other):
            return 0.0
        return (1 - self.shared_code(other) + self.behaviour_distance(other)) / 2

    def shared_code(self, other: Self) -> float:
        """The share of the shorter file that the other has too."""
        mine, theirs = self.structure.runs, other.structure.runs
        return len(mine & theirs) / min(len(mine), len(theirs)) if self._code_compares_with(other) else 0.0

    def behaviour_distance(self, other: Self) -> float:
        """The share of their traits that only one of them has."""
        return 1 - len(self.traits & other.traits) / max(1, len(self.traits | other.traits))

    def story_distance(self, other: Self) -> float:
        """1 less the cosine of their rules."""
        return max(0.0, 1 - float(self.meaning @ other.meaning))

    def is_near(self, other: Self, threshold: float) -> bool:
        """Whether they are of one kind, be it as copies or as relatives."""
        return self.distance(other) < threshold or self.shared_code(other) > NEAR_COPY_CODE

    def why_copy(self, other: Self, threshold: float = NEAR_COPY_DISTANCE, related: bool = False) -> str:
        """Why one is a near-copy of the other, or nothing. `related` ones need only differ in play or in knobs."""
        mine, theirs = self.structure, other.structure
        same_logic = self._code_compares_with(other) and mine.logic == theirs.logic
        if same_logic and mine.numbers == theirs.numbers:
            return "the code is the same but for its names and texts"
        if same_logic and not related:
            return "the code is the same but for its names, texts and numbers"
        other_knobs = mine.knobs and theirs.knobs and mine.knobs != theirs.knobs
        is_variant = self._is_variant_of(other)
        if self._plays_like(other) and not is_variant and not (related and other_knobs):
            return "on the same seeds, the episodes are the same but for their words"
        if related or is_variant or self.commands != other.commands:
            return ""
        if self.is_near(other, threshold):
            return "the commands have the same form, and the code and the episodes are much alike"
        if max(self.story_distance(other), self.behaviour_distance(other)) < threshold:
            return "the commands have the same form, and the rules and the episodes are much alike"
        return ""

    def _plays_like(self, other: Self) -> bool:
        return bool(self.play) and self.play == other.play

    def _is_variant_of(self, other: Self) -> bool:
        """An edit that keeps the story, and changes the rules and what happens, is no disguise."""
        keeps = self.story_distance(other) < _SAME_STORY and self.shared_code(other) > NEAR_COPY_CODE
        return keeps and self.rules != other.rules and self.answers != other.answers

    def _code_compares_with(self, other: Self) -> bool:
        """Two environments of one file are not compared by their code."""
        one_file = self.source == other.source and self.rules != other.rules
        return bool(self.structure.runs and other.structure.runs) and not one_file


def has_the_same_sentences(one: str, other: str) -> bool:
    """Whether a text is the other word for word, or with some words swapped for others."""
    mine, theirs = (re.findall(r"[\w-]+|[.,:;]", text.lower()) for text in (one, other))
    if len(mine) != len(theirs) or len(mine) < _LEAST_WORDS:
        return mine == theirs
    return sum(word == twin for word, twin in zip(mine, theirs, strict=True)) >= _KEPT_WORDS * len(mine)
