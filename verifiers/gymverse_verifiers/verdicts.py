"""What the gate reports."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from gymverse_envs.core import redacted
from gymverse_envs.evaluation import table

_MOST_SHOWN_ACTIONS = 40


@dataclass(frozen=True)
class Reproduction:
    """An episode to play again: make the environment with `env_args`, reset it, and step through `actions`."""

    level: int
    """0 if the environment has no levels."""
    seed: int
    actions: tuple[str, ...] = ()
    env_args: Mapping[str, Any] = field(default_factory=dict)
    """Beyond those that were given to the gate."""
    before: tuple["Reproduction", ...] = ()
    """Episodes to play first, or to compare with; the check's detail says which."""
    hash_seeds: tuple[int, ...] = ()
    """Values of PYTHONHASHSEED under which the episode differs."""

    @classmethod
    def _from_dict(cls, record: Mapping[str, Any]) -> Self:
        return cls(
            record["level"],
            record["seed"],
            tuple(record["actions"]),
            record["env_args"],
            tuple(map(cls._from_dict, record["before"])),
            tuple(record["hash_seeds"]),
        )

    def __str__(self) -> str:
        shown = [excerpt(action, 80) for action in self.actions[:_MOST_SHOWN_ACTIONS]]
        if len(self.actions) > len(shown):
            shown.append(f"and {len(self.actions) - len(shown)} more")
        parts = [f"level {self.level}"] if self.level else []
        parts += [f"seed {self.seed}", *(f"{name}={value!r}" for name, value in self.env_args.items())]
        return ", ".join([*parts, f"actions [{', '.join(shown)}]"])


@dataclass(frozen=True)
class Check:
    stage: str
    name: str
    status: Literal["passed", "failed", "skipped", "inconclusive"]
    detail: str
    reproduction: Reproduction | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def _from_dict(cls, record: Mapping[str, Any]) -> Self:
        reproduction = record["reproduction"] and Reproduction._from_dict(record["reproduction"])
        return cls(**{**record, "reproduction": reproduction})


@dataclass(frozen=True)
class Verdict:
    env: str
    checks: tuple[Check, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "env", redacted(self.env))
        object.__setattr__(self, "checks", tuple(replace(one, detail=redacted(one.detail)) for one in self.checks))

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status == "failed"]

    @property
    def passed(self) -> bool:
        """No check failed or was inconclusive. Some may not apply, and have been skipped."""
        return not self.objections

    @property
    def objections(self) -> list[Check]:
        return [check for check in self.checks if check.status in ("failed", "inconclusive")]

    def to_dict(self) -> dict[str, Any]:
        return {"env": self.env, "passed": self.passed, "checks": [asdict(check) for check in self.checks]}

    def __str__(self) -> str:
        rows = [
            (f"  {check.status.upper() if check in self.objections else check.status}", check.name, check.detail)
            for check in self.checks
        ]
        lines = table([(status, name, printable(detail)) for status, name, detail in rows])
        return f"{self.env}: {'passed' if self.passed else 'FAILED' if self.failures else 'INCONCLUSIVE'}\n{lines}"


class Failure(Exception):
    """Raised by a check that fails."""

    def __init__(self, detail: str, reproduction: Reproduction | None = None) -> None:
        super().__init__(f"{detail} To reproduce: {reproduction}." if reproduction else detail)
        self.reproduction = reproduction


class Skip(Exception):
    """Raised by a check that does not apply, with the reason."""


class Inconclusive(Exception):
    """Raised by a check that applies and could not really try, with what would let it."""


def excerpt(text: object, length: int = 200) -> str:
    """Quoted, on one line, and cut short if it is long."""
    text = str(text)
    return repr(text) if len(text) <= length else f"{text[:length]!r}... ({len(text):,} characters)"


def printable(text: str) -> str:
    """Text from an environment or a model, made safe for one line of a terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
