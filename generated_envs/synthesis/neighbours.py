"""What exists already, against which a concept and then its environment are held."""

from collections.abc import Collection, Sequence
from functools import cached_property

from generated_envs.synthesis.candidates import Candidate
from gymverse_envs.core import installed
from gymverse_verifiers.interface import (
    Embedder,
    Profile,
    Sample,
    Settings,
    has_the_same_sentences,
    profile_of_draft,
    profiles_of,
    subjects_of,
)

_SANDBOXED = Settings(sandbox=True)
_COPY_OF_HIDDEN = "It is a near-copy of an existing environment."


class Neighbours:
    """The installed environments, and those of this run.

    `hidden` holds the ids of those that the writer must not learn of. Drafts are played under `settings`.
    A `parent` is the id of the environment that a candidate is a declared relative of.
    """

    def __init__(
        self,
        namespace: str,
        embedder: Embedder,
        min_distance: float,
        hidden: Collection[str] = (),
        settings: Settings = _SANDBOXED,
    ) -> None:
        self._listings = [item for item in installed().values() if item.namespace != namespace]
        self._namespace = namespace
        self._embedder = embedder
        self._min_distance = min_distance
        self._hidden = frozenset(hidden)
        self._settings = settings
        self._drafts: dict[tuple[str, str], Profile] = {}

    def rules(self, candidates: Sequence[Candidate]) -> dict[str, str]:
        """By name."""
        return {name: rules for env_id, name, rules in self._described(candidates) if env_id not in self._hidden}

    def concept_copied(self, summary: str, candidates: Sequence[Candidate], parent: str = "") -> str:
        """Why the concept is a near-copy, or nothing.

        Prose does not tell a changed rule from a reworded one, so only the same sentences count. A relative may even
        have its parent's, since it may differ in its knobs alone.
        """
        if not self._min_distance:
            return ""
        described = self._described(candidates)
        parents = {self._id(one.name): one.parent for one in candidates}
        for env_id, name, rules in described:
            related = parent and _ancestor(env_id, parents) == _ancestor(parent, parents)
            if not related and has_the_same_sentences(summary, rules):
                copied = _COPY_OF_HIDDEN if env_id in self._hidden else f"It is a near-copy of {name}."
                return f"{copied} Design another mechanic."
        return ""

    def environment_copied(self, sample: Sample, siblings: Sequence[Sample], parent: str = "") -> str:
        """Why the environment is a near-copy, or nothing. `siblings` are those that this run has packed."""
        mine = self._profile(sample)
        packed = {self._id(one.class_name): self._profile(one) for one in siblings}
        others = self._installed | packed
        family = {*self._family(parent, others), *packed} if parent else set()
        for env_id, other in sorted(others.items(), key=lambda item: mine.distance(item[1])):
            if why := mine.why_copy(other, self._min_distance, related=env_id in family):
                return _COPY_OF_HIDDEN if env_id in self._hidden else f"It is a near-copy of {other.name}: {why}."
        return ""

    def _family(self, parent: str, profiles: dict[str, Profile]) -> list[str]:
        """The parent, and whatever a chain of near environments leads to. A sample does not name its own parent."""
        family = [parent] if parent in profiles else []
        for member in family:
            family += [
                env_id
                for env_id, other in profiles.items()
                if env_id not in (*family, *self._hidden) and profiles[member].is_near(other, self._min_distance)
            ]
        return family

    def _described(self, candidates: Sequence[Candidate]) -> list[tuple[str, str, str]]:
        """The id, the name and the rules of each."""
        theirs = [(item.env_id, item.name, item.load()._rules) for item in self._listings]
        return theirs + [(self._id(one.name), one.name, one.concept["summary"]) for one in candidates if one.concept]

    def _id(self, name: str) -> str:
        return f"{self._namespace}/{name}-v0"

    def _profile(self, sample: Sample) -> Profile:
        if (key := (sample.class_name, sample.source)) not in self._drafts:
            self._drafts[key] = profile_of_draft(sample, self._embedder, self._settings)
        return self._drafts[key]

    @cached_property
    def _installed(self) -> dict[str, Profile]:
        subjects = [subject for item in self._listings for subject in subjects_of(item.env_id)]
        return {profile.name: profile for profile in profiles_of(subjects, self._embedder)}


def _ancestor(env_id: str, parents: dict[str, str]) -> str:
    """The first of its line."""
    line = [env_id]
    while (parent := parents.get(line[-1])) and parent not in line:
        line.append(parent)
    return line[-1]
