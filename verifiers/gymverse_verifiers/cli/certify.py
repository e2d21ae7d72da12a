"""`gymverse certify`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gymverse_envs.cli import Parser
from gymverse_envs.core import check_count
from gymverse_verifiers.certificates import certify, lacking, staleness
from gymverse_verifiers.cli import options
from gymverse_verifiers.isolation.apart import cores, side_by_side
from gymverse_verifiers.models.request_queue import Ask
from gymverse_verifiers.settings import CERTIFICATE_SEEDS, Settings
from gymverse_verifiers.subjects import Subject, subjects_of
from gymverse_verifiers.verdicts import printable


def run(argv: Sequence[str]) -> int:
    """Write or check environments' certificates.

    A certificate needs every check to pass, at 200 seeds a level. A judge is needed unless the old certificate holds
    its verdict on the same source and episodes. The exit status is 1 if an environment is left without one.
    """
    from tqdm import tqdm

    parser = Parser("certify", run.__doc__, "GymVerse/Mastermind-v0 --check")
    options.add_envs(parser)
    parser.add_argument("--check", action="store_true", help="write nothing; say whether each certificate holds")
    options.add_judge(parser)
    options.add_running(parser)
    args = parser.read(argv)

    settings = Settings(seeds=CERTIFICATE_SEEDS, strict=True, timeout=args.timeout)
    subjects = list({subject.name: subject for env in args.envs for subject in subjects_of(env)}.values())
    jobs = cores() if args.jobs is None else check_count("jobs", args.jobs)
    with options.open_judge(args) as ask:
        work = partial(_check, settings) if args.check else partial(_certify, settings, ask)
        coming = side_by_side(work, subjects, jobs)
        results = list(tqdm(coming, total=len(subjects), unit="environment", leave=False, disable=None))
    if args.json:
        print(json.dumps(results, indent=2))
    else:
        print("\n".join(f"{result['env']}: {result['detail']}" for result in results))
    return 0 if all(result["certified"] for result in results) else 1


def _check(settings: Settings, subject: Subject) -> dict[str, Any]:
    problem = staleness(subject, settings)
    return {"env": subject.name, "certified": not problem, "detail": printable(problem) or "The certificate holds."}


def _certify(settings: Settings, ask: Ask | None, subject: Subject) -> dict[str, Any]:
    verdict, file = certify(subject, settings, ask)
    reasons = str(replace(verdict, checks=tuple(lacking(verdict.checks)))).partition("\n")[2]
    detail = f"Wrote {file}." if file else f"Not certified.\n{reasons}"
    return {**verdict.to_dict(), "certified": file is not None, "detail": detail}
