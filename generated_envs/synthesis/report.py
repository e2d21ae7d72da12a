"""A run's yield, rounds and tokens, and the reasons for what it rejected."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from generated_envs.synthesis.candidates import STAGES, Candidate
from generated_envs.synthesis.workflow import Workflow
from gymverse_envs.core import write_record, write_whole
from gymverse_envs.evaluation import table
from gymverse_verifiers.interface import fenced, printable

_FORMAT = 1
_REASON_CHARACTERS = 200


def write_report(work: Workflow) -> dict[str, Any]:
    candidates = work.candidates
    causes = Counter(
        cause for candidate in candidates for item in candidate.failures for cause in item.checks or (item.stage,)
    )
    report = {
        "asked": len(candidates),
        "packed": sum(candidate.packed for candidate in candidates),
        "stages": {stage: _yield(work, index) for index, stage in enumerate(STAGES)},
        "causes": dict(causes.most_common()),
        "replies": len(list(work.queue.replies())),
        "tokens": work.queue.tokens(),
        "open_requests": len(work.queue.open_requests),
        "environments": [_entry(work, candidate) for candidate in candidates],
    }
    write_record(work.folder.out / "report.json", _FORMAT, report)
    for candidate in candidates:
        _keep_apart(work, candidate)
    return report


def tabulate(report: Mapping[str, Any]) -> str:
    entries = [
        (
            item["env"] or item["slot"],
            item["status"],
            str(item["repairs"]),
            printable(item["reason"])[:_REASON_CHARACTERS],
        )
        for item in report["environments"]
    ]
    stages = [(stage, str(item["passed"]), str(item["setbacks"])) for stage, item in report["stages"].items()]
    tokens = f"{report['tokens']['prompt']:,} prompt and {report['tokens']['completion']:,} completion tokens"
    parts = [
        table([("environment", "status", "repairs", "reason"), *entries]),
        table([("stage", "passed", "failed replies"), *stages]),
        f"Yield: {report['packed']} of {report['asked']}, from {report['replies']} replies, with {tokens}.",
    ]
    return "\n\n".join(parts)


def _yield(work: Workflow, index: int) -> dict[str, int]:
    failures = sum(item.stage == STAGES[index] for candidate in work.candidates for item in candidate.failures)
    return {"passed": sum(candidate.stages_passed > index for candidate in work.candidates), "setbacks": failures}


def _entry(work: Workflow, candidate: Candidate) -> dict[str, Any]:
    if candidate.is_rejected(work.plan.rounds):
        status, reason = "rejected", candidate.failures[-1].problem
    else:
        reason = work.errors.get(candidate.number, "")
        status = "packed" if candidate.packed else "error" if reason else "waiting"
        status = "withdrawn" if candidate.withdrawn else status
    return {
        "slot": candidate.label,
        "env": work.pack.env_id(candidate) if candidate.packed else "",
        "domain": candidate.domain,
        "topic": candidate.topic,
        "parent": candidate.parent,
        "status": status,
        "repairs": len(candidate.failures) - (status == "rejected"),
        "reason": reason,
    }


def _keep_apart(work: Workflow, candidate: Candidate) -> None:
    """As Markdown, so that no tool imports a rejected draft or collects its tests."""
    file = work.folder.out / "rejected" / f"{candidate.number:03}.md"
    if file.exists() and not file.read_bytes().startswith(f"# {candidate.number:03}".encode()):
        return None  # it is the user's
    if not candidate.is_rejected(work.plan.rounds):
        return file.unlink(missing_ok=True)
    parts = [f"# {candidate.label}"]
    parts += [fenced(json.dumps(candidate.concept, indent=2, ensure_ascii=False), "json")] if candidate.concept else []
    parts += [f"## Failed at {item.stage}\n\n{fenced(item.problem)}" for item in candidate.failures]
    write_whole(file, "\n\n".join([*parts, f"## The last reply\n\n{fenced(candidate.failures[-1].shown)}\n"]))
