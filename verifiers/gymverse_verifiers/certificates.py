"""A certificate lies beside an environment's file, and says that just this code passed every check."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gymverse_envs import UsageError
from gymverse_envs.core import held, read_record, write_record
from gymverse_verifiers.gate import find
from gymverse_verifiers.hosts.unit_tests import under_the_gate
from gymverse_verifiers.isolation.apart import call_apart
from gymverse_verifiers.judging import judged
from gymverse_verifiers.models.request_queue import Ask
from gymverse_verifiers.opponents import cheating
from gymverse_verifiers.opponents.policies import keep
from gymverse_verifiers.sample import Sample, sample_of
from gymverse_verifiers.settings import CERTIFICATE_SEEDS, GATE_VERSION, Settings
from gymverse_verifiers.subjects import Env, Subject, shortcuts_of, subjects_of, unit_tests_of
from gymverse_verifiers.verdicts import Check, Failure, Verdict

_FORMAT = 1
_MAY_NOT_APPLY = ("kept_shortcuts", "upper_levels")


def certificate_of(source: Path) -> Path:
    return source.with_suffix(".certificate.json")


def source_hash(source: Path) -> str:
    """Of the environment, its unit tests and its shortcuts, whatever their line ends."""
    files = (source, unit_tests_of(source), shortcuts_of(source))
    texts = (file.read_text(encoding="utf-8-sig") for file in files if file.exists())
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def lacking(checks: Sequence[Check]) -> list[Check]:
    """What stands in the way of a certificate: the failures or, if there are none, the checks that did not run."""
    failed = [check for check in checks if check.status == "failed"]
    excused = {("skipped", name) for name in _MAY_NOT_APPLY}
    return failed or [one for one in checks if one.status != "passed" and (one.status, one.name) not in excused]


def certify(subject: Subject, settings: Settings, ask: Ask | None) -> tuple[Verdict, Path | None]:
    """Write a certificate if every check passes. A shortcut that the model finds is kept beside the source."""
    findings = find(subject, settings, wants_sample=True)
    sample = findings.sample
    source = sample and sample.file
    earlier = read_record(certificate_of(source), _FORMAT) if source and certificate_of(source).exists() else {}
    if source and certificate_of(source).exists() and "source_sha256" not in earlier:
        raise UsageError(f"{certificate_of(source)} is no certificate, and would be replaced. Move it elsewhere.")
    checks = (*findings.checks, *judged(subject, settings, sample, ask, earlier.get("figures")))
    if source and (found := [policy for check in checks for policy in cheating.found_shortcuts(check)]):
        keep(shortcuts_of(source), found)
    if not (sample and source) or lacking(checks):
        return Verdict(subject.name, checks), None
    write_certificate(source, sample, settings, checks, earlier.get("origin", {"made_by": "author"}))
    return Verdict(subject.name, checks), certificate_of(source)


def write_certificate(
    source: Path, sample: Sample, settings: Settings, checks: Sequence[Check], origin: Mapping[str, Any]
) -> None:
    digest = source_hash(source)
    if origin["made_by"] == "synthesis":
        origin = {"source_sha256": digest, **origin}
        origin |= {"edited": origin["source_sha256"] != digest}
    record = {
        "name": sample.class_name,
        "source_sha256": digest,
        "gate_version": GATE_VERSION,
        "seeds": {"each_level": settings.seeds, "first": settings.first_seed},
        "fingerprint": sample.fingerprint,
        "origin": origin,
        "passed": [check.name for check in checks if check.status == "passed"],
        "figures": {check.name: check.figures for check in checks if check.figures},
    }
    with held(certificate_of(source), waits=True):
        write_record(certificate_of(source), _FORMAT, record)


def staleness(subject: Subject, settings: Settings) -> str:
    """Why the certificate does not hold, or nothing if it does."""
    try:
        sample = call_apart(sample_of, subject, settings)
    except Failure as failure:
        return str(failure)
    if not (sample.file and certificate_of(sample.file).exists()):
        return "It has no certificate."
    record = read_record(certificate_of(sample.file), _FORMAT)
    if record.get("source_sha256") != source_hash(sample.file):
        return "Its source, its unit tests or its shortcuts have changed since it was certified."
    if record.get("gate_version") != GATE_VERSION:
        return f"It was certified by version {record.get('gate_version')} of the gate, and this is {GATE_VERSION}."
    if record.get("fingerprint") != sample.fingerprint:
        return "Its episodes have changed, though its source has not: something that it builds on has."
    if record["seeds"]["each_level"] < CERTIFICATE_SEEDS:
        return f"It was certified on {record['seeds']['each_level']} seeds a level, not {CERTIFICATE_SEEDS}."
    return ""


def assert_certified(env: Env) -> None:
    """For pytest: fail if the environment's certificate is missing or stale, or if its episodes have moved."""
    __tracebackhide__ = True
    for subject in () if under_the_gate() else subjects_of(env):
        if problem := staleness(subject, Settings()):
            raise AssertionError(f"{subject.name}: {problem} Renew the certificate with `gymverse certify`.")
