"""Verify environments: the four stages in a process of their own, then the judge."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from gymverse_envs import UsageError
from gymverse_envs.core import check_count
from gymverse_envs.rollout import Messages
from gymverse_verifiers.hosts.unit_tests import under_the_gate
from gymverse_verifiers.isolation.apart import call_apart, cores, side_by_side
from gymverse_verifiers.isolation.sandbox import require_sandbox
from gymverse_verifiers.judging import judged
from gymverse_verifiers.models.replies import ModelReply
from gymverse_verifiers.models.request_queue import Ask, RequestQueue
from gymverse_verifiers.settings import DEFAULT_TIMEOUT, Settings
from gymverse_verifiers.stages import Findings, run_checks
from gymverse_verifiers.subjects import Env, Subject, name_of, subjects_of
from gymverse_verifiers.verdicts import Check, Failure, Verdict


def verify(
    env: Env,
    *,
    seeds: int | None = None,
    first_seed: int = 0,
    solver: Env | None = None,
    env_args: Mapping[str, Any] | None = None,
    judge: str | Callable[[Messages], str] | None = None,
    base_url: str | None = None,
    strict: bool = False,
    sandbox: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> Verdict:
    """Find out whether an environment is safe to train on.

    `env` is an id, `module:callable`, `path/to/file.py:callable`, a `Task` class or any factory. `solver` makes a
    player for one episode. `judge` is a model behind an OpenAI-compatible endpoint, or a function from chat messages
    to a reply. `seeds` is for each level, and `timeout` for each reset or step.
    """
    settings = Settings(seeds=seeds, first_seed=first_seed, strict=strict, sandbox=sandbox, timeout=timeout)
    ask: Ask | None = None
    if isinstance(judge, str):
        ask = RequestQueue(None, batch=False, base_url=base_url).judge(judge)
    elif base_url:
        raise UsageError("A base URL is only for a judge that is named. Name one, or leave the URL out.")
    elif judge:
        ask = partial(_ask_function, judge)
    (verdict,) = verify_all([env], settings, ask, solver, env_args)
    return verdict


def assert_verified(env: Env, **options: Any) -> None:
    """For pytest: fail with the checks that fail. It takes the options of `verify`."""
    __tracebackhide__ = True
    if under_the_gate():
        return
    verdict = verify(env, **options)
    if not verdict.passed:
        raise AssertionError(str(replace(verdict, checks=tuple(verdict.objections))))


def verify_all(
    envs: Sequence[Env],
    settings: Settings,
    ask: Ask | None,
    solver: Env | None = None,
    env_args: Mapping[str, Any] | None = None,
    jobs: int | None = None,
) -> Iterator[Verdict]:
    """In order. Every name is looked up before any environment is run."""
    groups = [subjects_of(env, solver, env_args) for env in envs]
    jobs = cores() if jobs is None else check_count("jobs", jobs)
    if settings.sandbox:
        require_sandbox("For code that you trust, leave the sandbox out.")

    def verify_one(subject: Subject) -> Verdict:
        findings = find(subject, settings, wants_sample=ask is not None)
        return Verdict(subject.name, (*findings.checks, *judged(subject, settings, findings.sample, ask)))

    verdicts = side_by_side(verify_one, [subject for group in groups for subject in group], jobs)
    return (_merged(name_of(env), list(islice(verdicts, len(group)))) for env, group in zip(envs, groups, strict=True))


def find(subject: Subject, settings: Settings, wants_sample: bool) -> Findings:
    try:
        return call_apart(run_checks, subject, settings, wants_sample)
    except Failure as failure:
        return Findings([Check("execution", "errors", "failed", str(failure))])


def _ask_function(function: Callable[[Messages], str], request_id: str, messages: Messages) -> ModelReply:
    return ModelReply(str(function(messages)), model=name_of(function))


def _merged(name: str, members: Sequence[Verdict]) -> Verdict:
    """A mixture has its members' checks, each marked with the member."""
    if len(members) == 1 and members[0].env == name:
        return members[0]
    checks = (replace(check, detail=f"{member.env}: {check.detail}") for member in members for check in member.checks)
    return Verdict(name, tuple(checks))
