"""The fifth stage: a language model judges the source and sample episodes against `rubric.json`."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from gymverse_envs.core import read_record
from gymverse_verifiers.models.replies import ModelReply, Unreadable, ask_until_readable
from gymverse_verifiers.models.request_queue import Ask
from gymverse_verifiers.sample import Sample
from gymverse_verifiers.verdicts import Check, excerpt

named_check = partial(Check, "rubric", "rubric")

_FORMAT = 1
_LEAST_QUOTE_CHARACTERS = 8
_MARK = {"passed": bool, "quote": str, "reason": str}

_BRIEF = """\
You judge whether a text environment is fit for training language-model agents by reinforcement learning. \
{material}

# Criteria

{criteria}

# Your reply

Fail a criterion for a real fault that you can point to, not for taste. Reply with one JSON object and nothing else. \
It has a key for each criterion, and under it:

{{"quote": "your evidence: a short passage, copied exactly from the source or an episode", \
"reason": "what it shows, in a sentence or two; for a failure, what to change", "passed": true or false}}
"""


def criteria() -> dict[str, str]:
    found: dict[str, str] = read_record(Path(__file__).with_name("rubric.json"), _FORMAT)["criteria"]
    return found


def brief(sample: Sample) -> str:
    return _BRIEF.format(
        material=sample.material(),
        criteria="\n".join(f"- {name}: {text}" for name, text in criteria().items()),
    )


def digest(sample: Sample) -> str:
    """A verdict holds for as long as this does."""
    return hashlib.sha256(brief(sample).encode(errors="replace")).hexdigest()[:32]


def judge(sample: Sample, ask: Ask) -> Check:
    """Raises `NoVerdict`, or what `ask` does."""
    if reason := sample.why_not_shown:
        return named_check("skipped", reason)

    def read(reply: ModelReply) -> Check:
        return check_of({"judge": reply.model, "digest": digest(sample), "criteria": _read(reply, sample)})

    return ask_until_readable(ask, f"rubric-{digest(sample)}", brief(sample), read)


def check_of(figures: dict[str, Any]) -> Check:
    marks = figures["criteria"].items()
    faults = [
        f"{name}: {mark['reason']} Evidence: {excerpt(mark['quote'])}." for name, mark in marks if not mark["passed"]
    ]
    detail = " ".join(faults) or f"{figures['judge']} finds all {len(marks)} criteria met."
    return named_check("failed" if faults else "passed", detail, figures=figures)


def _read(reply: ModelReply, sample: Sample) -> dict[str, dict[str, Any]]:
    given = reply.json_object()
    material = _squeezed("\n".join([sample.source, *sample.episodes.values()]))
    marks = {}
    for name in criteria():
        mark = given.get(name)
        if not (isinstance(mark, dict) and all(isinstance(mark.get(key), kind) for key, kind in _MARK.items())):
            raise Unreadable(f'The criterion {name} needs the strings "quote" and "reason", and the boolean "passed".')
        if len(quote := _squeezed(mark["quote"])) < _LEAST_QUOTE_CHARACTERS or quote not in material:
            raise Unreadable(f"The quote for {name} is too short, or is not a passage of the source or the episodes.")
        marks[name] = {key: mark[key] for key in _MARK}
    return marks


def _squeezed(text: str) -> str:
    return " ".join(text.split())
