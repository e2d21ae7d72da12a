"""Put a draft before the gate: a quick pass, so that most faults cost seconds, then a certificate's."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from generated_envs.synthesis.drafts import Draft
from gymverse_verifiers import Check
from gymverse_verifiers.interface import (
    CERTIFICATE_SEEDS,
    LAST_FIRST_SEED,
    QUICK_SEEDS,
    Sample,
    Settings,
    Subject,
    find,
    lacking,
)

_PACKAGE = "candidate"


@dataclass(frozen=True)
class GateResult:
    settings: Settings
    checks: list[Check]
    sample: Sample | None

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        checks = list(map(Check._from_dict, record["checks"]))
        return cls(Settings(**record["settings"]), checks, Sample(**record["sample"]))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def shortfalls(self) -> list[Check]:
        return lacking(self.checks)


@contextmanager
def staged(draft: Draft) -> Iterator[Subject]:
    with tempfile.TemporaryDirectory(prefix="gymverse-") as stage:
        folder = Path(stage, _PACKAGE)
        reference = f"{_PACKAGE}.{draft.write(folder).stem}:{draft.name}"
        folder.joinpath("__init__.py").touch()
        yield Subject(draft.name, {"reference": reference}, import_path=(stage,), files=(str(folder),))


def try_draft(draft: Draft, settings: Settings, secret: str) -> GateResult:
    """Each draft meets seeds that no earlier failure has shown to the model."""
    first_seed = int(hashlib.sha256(f"{secret}{draft}".encode()).hexdigest(), 16) % LAST_FIRST_SEED
    full = settings.seeds or CERTIFICATE_SEEDS
    with staged(draft) as subject:
        for seeds in sorted({min(QUICK_SEEDS, full), full}):
            used = replace(settings, seeds=seeds, first_seed=first_seed)
            findings = find(subject, used, wants_sample=seeds == full)
            # What the candidate says of its own name and file is not taken on trust.
            sample = findings.sample and replace(findings.sample, class_name=draft.name, file=None, source=draft.source)
            if (result := GateResult(used, findings.checks, sample)).shortfalls:
                break
    return result
