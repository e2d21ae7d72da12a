"""A slot is one environment that was asked for, with all that has happened to it."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

STAGES = ("abstraction", "construction", "gate", "diversity", "rubric")


@dataclass(frozen=True)
class Setback:
    """A reply that did not pass."""

    stage: str
    problem: str
    shown: str
    """The reply, as the model is reminded of it."""
    checks: tuple[str, ...] = ()


@dataclass(kw_only=True)
class Slot:
    number: int
    domain: str
    topic: str
    split: str
    concept: dict[str, str] | None = None
    setbacks: list[Setback] = field(default_factory=list)
    passed_gate: dict[str, Any] | None = None
    """The gate's findings on the latest draft, kept while the judge is awaited."""
    shortcuts: list[dict[str, str]] = field(default_factory=list)
    """The policies that beat its drafts. Every later draft is held to them."""
    packed: bool = False

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        setbacks = [Setback(**{**item, "checks": tuple(item["checks"])}) for item in record["setbacks"]]
        return cls(**{**record, "setbacks": setbacks})

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def name(self) -> str:
        return self.concept["name"] if self.concept else ""

    @property
    def label(self) -> str:
        return f"{self.number:03}-{self.name or self.domain}"

    @property
    def repairs(self) -> list[Setback]:
        """The setbacks of the reply that is being asked for: the concept until there is one, then the code."""
        return [setback for setback in self.setbacks if (setback.stage == "abstraction") == (self.concept is None)]

    def is_rejected(self, rounds: int) -> bool:
        """A near-copy is not repaired, since a disguise would only get it past the measure."""
        return not self.packed and (
            len(self.repairs) > rounds or any(item.stage == "diversity" for item in self.repairs)
        )

    def is_open(self, rounds: int) -> bool:
        return not (self.packed or self.is_rejected(rounds))

    @property
    def stages_passed(self) -> int:
        """By the draft that came furthest."""
        reached = [STAGES.index(setback.stage) for setback in self.setbacks]
        return len(STAGES) if self.packed else max([*reached, int(bool(self.concept)), 4 * bool(self.passed_gate)])
