"""What exists already, against which a concept and then its environment are held."""

from collections.abc import Collection, Sequence
from functools import cached_property

from generated_envs.synthesis.candidates import Candidate
from gymverse_envs.core.packs import installed
from gymverse_verifiers.measures.diversity import profiles_of
from gymverse_verifiers.measures.likeness import Embedder, Profile, distance
from gymverse_verifiers.sample import Sample
from gymverse_verifiers.subjects import subjects_of

_CONCEPT_FACTOR = 1.4
"""A concept must keep further off, since to drop one by mistake costs only another request."""


class Neighbours:
    """The installed environments, and those of this run."""

    def __init__(self, namespace: str, embedder: Embedder, min_distance: float, hidden: Collection[str] = ()) -> None:
        self._listings = [item for item in installed().values() if item.namespace != namespace]
        self._hidden = frozenset(hidden)
        self._embedder = embedder
        self._min_distance = min_distance

    def rules(self, candidates: Sequence[Candidate]) -> dict[str, str]:
        """By name."""
        theirs = {item.name: item.load()._rules for item in self._listings if item.env_id not in self._hidden}
        return theirs | {candidate.name: candidate.concept["summary"] for candidate in candidates if candidate.concept}

    def concept_copied(self, summary: str, candidates: Sequence[Candidate], parent: str = "") -> str:
        """Why the concept is a near-copy, or nothing."""
        if parent:
            return ""
        mine = self._embedder.embed(summary)
        gap, name = min(
            (distance(mine, self._embedder.embed(rules)), name) for name, rules in self.rules(candidates).items()
        )
        is_copy = gap < _CONCEPT_FACTOR * self._min_distance
        return f"It is a near-copy of {name}. Design another mechanic." if is_copy else ""

    def environment_copied(self, sample: Sample, siblings: Sequence[Sample], parent: str = "") -> str:
        mine, *others = (self._embedder.profile(one.class_name, one) for one in (sample, *siblings))
        for other in [*self._profiles, *others]:
            if other.name != parent and mine.is_near_copy(other, self._min_distance):
                if other.name in self._hidden:
                    return "It is a near-copy of an existing environment."
                gap, shared = mine.distance(other), mine.shared_code(other)
                return f"It is a near-copy of {other.name}, at a distance of {gap:.2f} with {shared:.0%} of its code."
        return ""

    @cached_property
    def _profiles(self) -> list[Profile]:
        return profiles_of([subject for item in self._listings for subject in subjects_of(item.env_id)], self._embedder)
