"""A run's yield, rounds and tokens, and the reasons for what it rejected."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from generated_envs.synthesis.slots import STAGES, Slot
from generated_envs.synthesis.workflow import Workflow
from gymverse_envs.core.storage import write_record, write_whole
from gymverse_envs.evaluation.report import table
from gymverse_verifiers.models.replies import fenced
from gymverse_verifiers.verdicts import printable

_FORMAT = 1
_REASON_CHARACTERS = 200


def write_report(work: Workflow) -> dict[str, Any]:
    slots, replies = work.slots, list(work.desk.replies())
    causes = Counter(cause for slot in slots for item in slot.setbacks for cause in item.checks or (item.stage,))
    report = {
        "asked": len(slots),
        "packed": sum(slot.packed for slot in slots),
        "stages": {stage: _yield(work, index) for index, stage in enumerate(STAGES)},
        "causes": dict(causes.most_common()),
        "replies": len(replies),
        "tokens": {
            "prompt": sum(reply.prompt_tokens for reply in replies),
            "completion": sum(reply.completion_tokens for reply in replies),
        },
        "open_requests": len(work.desk.open_requests),
        "environments": [_entry(work, slot) for slot in slots],
    }
    write_record(work.folder.out / "report.json", _FORMAT, report)
    for slot in slots:
        _keep_apart(work, slot)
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
    setbacks = sum(item.stage == STAGES[index] for slot in work.slots for item in slot.setbacks)
    return {"passed": sum(slot.stages_passed > index for slot in work.slots), "setbacks": setbacks}


def _entry(work: Workflow, slot: Slot) -> dict[str, Any]:
    if slot.is_rejected(work.plan.rounds):
        status, reason = "rejected", slot.setbacks[-1].problem
    else:
        reason = work.errors.get(slot.number, "")
        status = "packed" if slot.packed else "error" if reason else "waiting"
    return {
        "slot": slot.label,
        "env": work.pack.env_id(slot) if slot.packed else "",
        "domain": slot.domain,
        "topic": slot.topic,
        "status": status,
        "repairs": len(slot.setbacks) - (status == "rejected"),
        "reason": reason,
    }


def _keep_apart(work: Workflow, slot: Slot) -> None:
    """As Markdown, so that no tool imports a rejected draft or collects its tests."""
    file = work.folder.out / "rejected" / f"{slot.number:03}.md"
    if file.exists() and not file.read_bytes().startswith(f"# {slot.number:03}".encode()):
        return None  # it is the user's
    if not slot.is_rejected(work.plan.rounds):
        return file.unlink(missing_ok=True)
    parts = [f"# {slot.label}"]
    parts += [fenced(json.dumps(slot.concept, indent=2, ensure_ascii=False), "json")] if slot.concept else []
    parts += [f"## Failed at {item.stage}\n\n{fenced(item.problem)}" for item in slot.setbacks]
    write_whole(file, "\n\n".join([*parts, f"## The last reply\n\n{fenced(slot.setbacks[-1].shown)}\n"]))
