"""A candidate is one environment that was asked for, with all that has happened to it."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

STAGES = ("abstraction", "construction", "gate", "diversity", "rubric")

Kind = Literal["stepping_stone", "harder", "new"]


@dataclass(frozen=True)
class FailedReply:
    stage: str
    problem: str
    shown: str
    """The reply, as the model is reminded of it."""
    checks: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What the diagnosis of a run asks of a candidate."""

    diagnosis: str
    """The label of the diagnosis."""
    kind: Kind
    parent: str = ""
    """The id of the environment that a stepping stone leads to, or that a harder one builds on."""
    reason: str
    evidence: str
    """The diagnosis, some lost episodes and what was tried before, as the writer reads them."""
    parent_source: str = ""
    unseen: list[str] = field(default_factory=list)
    """The ids of held-out environments, of which the writer must learn nothing."""


@dataclass(kw_only=True)
class Candidate:
    number: int
    domain: str
    topic: str
    split: str
    brief: Brief | None = None
    concept: dict[str, str] | None = None
    failures: list[FailedReply] = field(default_factory=list)
    passed_gate: dict[str, Any] | None = None
    """The gate's findings on the latest draft, kept while the judge is awaited."""
    shortcuts: list[dict[str, str]] = field(default_factory=list)
    """The policies that beat its drafts. Every later draft is held to them."""
    packed: bool = False
    withdrawn: bool = False
    """It had no concept yet when a newer diagnosis took the place of its own."""

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        failures = [FailedReply(**{**item, "checks": tuple(item["checks"])}) for item in record["failures"]]
        parts: dict[str, Any] = {"failures": failures, "brief": record["brief"] and Brief(**record["brief"])}
        return cls(**record | parts)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def name(self) -> str:
        return self.concept["name"] if self.concept else ""

    @property
    def label(self) -> str:
        return f"{self.number:03}-{self.name or self.domain}"

    @property
    def parent(self) -> str:
        return self.brief.parent if self.brief else ""

    @property
    def repairs(self) -> list[FailedReply]:
        """The failures of the reply that is being asked for: the concept until there is one, then the code."""
        return [failure for failure in self.failures if (failure.stage == "abstraction") == (self.concept is None)]

    def is_rejected(self, rounds: int) -> bool:
        """A near-copy is not repaired, since a disguise would only get it past the measure."""
        return not self.packed and (
            len(self.repairs) > rounds or any(item.stage == "diversity" for item in self.repairs)
        )

    def is_open(self, rounds: int) -> bool:
        return not (self.packed or self.withdrawn or self.is_rejected(rounds))

    @property
    def stages_passed(self) -> int:
        """By the draft that came furthest."""
        reached = [STAGES.index(failure.stage) for failure in self.failures]
        return len(STAGES) if self.packed else max([*reached, int(bool(self.concept)), 4 * bool(self.passed_gate)])
