"""What a run keeps under `synthesis/` in its pack's folder. Each file is written whole, so a kill loses nothing."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from generated_envs.synthesis.candidates import Candidate
from gymverse_envs import UsageError
from gymverse_envs.core import check_count, read_record, write_record

FOLDER = "synthesis"
MOST_CANDIDATES, MOST_REPAIRS = 1000, 20

_FORMAT, _CANDIDATE_FORMAT = 1, 3


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a later command on the same folder need not say again. It holds no address and no key."""

    namespace: str
    model: str
    judge: str = ""
    batch: bool = False
    rounds: int = 3
    max_tokens: int | None = None
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    """Keeps this run's request ids apart from another's, and its seeds unknown to the model."""

    def __post_init__(self) -> None:
        check_count("--rounds", self.rounds, least=0, most=MOST_REPAIRS)
        check_count("--max-tokens", 1 if self.max_tokens is None else self.max_tokens)


class RunFolder:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.path = out / FOLDER
        self._plan_file = self.path / "run.json"
        if out.exists() and not out.is_dir():
            raise UsageError(f"{out} is a file. Give --out a folder.")
        is_ours = self._plan_file.exists()
        if not is_ours and any(entry != self.path or any(entry.glob("[!.]*")) for entry in out.glob("[!.]*")):
            raise UsageError(f"{out} has other files in it. Give --out a new or empty folder.")

    def plan(self, given: Mapping[str, Any], usual_namespace: str) -> Plan:
        """The stored plan, with what was given now in its place."""
        if not self._plan_file.exists():
            if not given.get("model"):
                raise UsageError("Name the model that writes, with --model. Add --base-url URL or --batch to reach it.")
            return Plan(**{"namespace": usual_namespace, **given})
        stored = Plan(**read_record(self._plan_file, _FORMAT))
        if given.get("namespace", stored.namespace) != stored.namespace:
            raise UsageError(f"The pack in {self.out} has the namespace {stored.namespace}. Choose another --out.")
        return replace(stored, **given)

    def save_plan(self, plan: Plan) -> None:
        write_record(self._plan_file, _FORMAT, asdict(plan))

    def save(self, candidate: Candidate) -> None:
        write_record(self.path / "slots" / f"{candidate.number:03}.json", _CANDIDATE_FORMAT, candidate.to_dict())

    def candidates(self, wanted: Sequence[tuple[str, str, str]] = (), count: int = 0) -> list[Candidate]:
        """Those stored, and new ones until there are `count` for each wanted domain, topic and split."""
        files = self.path.glob("slots/[0-9]*.json")
        stored = [
            Candidate.from_dict(read_record(file, _CANDIDATE_FORMAT, {1: _from_format_1, 2: _from_format_2}))
            for file in files
        ]
        candidates = sorted(stored, key=lambda candidate: candidate.number)
        for domain, topic, split in wanted:
            have = sum(
                (candidate.domain, candidate.topic, candidate.split) == (domain, topic, split)
                for candidate in candidates
            )
            for _ in range(count - have):
                candidates.append(
                    Candidate(
                        number=candidates[-1].number + 1 if candidates else 1, domain=domain, topic=topic, split=split
                    )
                )
                self.save(candidates[-1])
        return candidates


def _from_format_1(candidate: dict[str, Any]) -> dict[str, Any]:
    """A draft that passed a gate without opponents, and is not packed yet, goes before the gate again."""
    return _from_format_2(candidate if candidate["packed"] else candidate | {"passed_gate": None})


def _from_format_2(candidate: dict[str, Any]) -> dict[str, Any]:
    candidate["failures"] = candidate.pop("setbacks")
    if found := candidate["passed_gate"]:
        found["sample"] = found.pop("specimen")
    return candidate | {"brief": None}
