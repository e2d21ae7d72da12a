"""The two checks that ask a language model. Both requests go out in one round."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gymverse_verifiers import rubric
from gymverse_verifiers.models.replies import NoVerdict
from gymverse_verifiers.models.request_queue import Ask, Waiting
from gymverse_verifiers.opponents import cheating
from gymverse_verifiers.sample import Sample
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.subjects import Subject
from gymverse_verifiers.verdicts import Check


def judged(
    subject: Subject,
    settings: Settings,
    sample: Sample | None,
    ask: Ask | None,
    earlier: Mapping[str, Any] | None = None,
) -> list[Check]:
    """`earlier` has a certificate's figures, whose verdicts on the very same source and episodes are kept."""
    judges: dict[Any, Callable[[Sample, Ask], Check]] = {
        cheating: partial(cheating.attack, subject, settings),
        rubric: rubric.judge,
    }
    checks = []
    for module, judge in judges.items():
        figures = (earlier or {}).get(module.named_check("skipped", "").name)
        if sample and figures and figures["digest"] == module.digest(sample):
            checks.append(module.check_of(figures))
        else:
            checks.append(_asked(judge, module.named_check, sample, ask))
    return checks


def _asked(
    judge: Callable[[Sample, Ask], Check], check: Callable[..., Check], sample: Sample | None, ask: Ask | None
) -> Check:
    if ask is None:
        return check("skipped", "No judge was given.")
    if sample is None:
        return check("skipped", "The judge is asked only once the other checks pass.")
    try:
        return judge(sample, ask)
    except Waiting:
        return check("skipped", "The judge's reply has not come yet.")
    except (NoVerdict, ConnectionError) as error:
        return check("failed", f"An error, not a judgement: {error}")
