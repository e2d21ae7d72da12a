"""A certificate lies beside an environment's file, and says that just this code passed every check."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.storage import held, read_record, write_record
from gymverse_verifiers import rubric
from gymverse_verifiers.gate import find, judged
from gymverse_verifiers.hosts.unit_tests import under_the_gate
from gymverse_verifiers.isolation.apart import call_apart
from gymverse_verifiers.models.desk import Ask
from gymverse_verifiers.settings import CERTIFICATE_SEEDS, GATE_VERSION, Settings
from gymverse_verifiers.specimen import Specimen, specimen_of
from gymverse_verifiers.subjects import Env, Subject, subjects_of, unit_tests_of
from gymverse_verifiers.verdicts import Check, Failure, Verdict

_FORMAT = 1


def certificate_of(source: Path) -> Path:
    return source.with_suffix(".certificate.json")


def source_hash(source: Path) -> str:
    """Of the environment and its unit tests, whatever their line ends."""
    texts = (file.read_text(encoding="utf-8-sig") for file in (source, unit_tests_of(source)) if file.exists())
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def certify(subject: Subject, settings: Settings, ask: Ask | None) -> tuple[Verdict, Path | None]:
    """Write a certificate if every check passes. A verdict on the very same source and episodes is kept."""
    findings = find(subject, settings, wants_specimen=True)
    specimen = findings.specimen
    source = specimen and specimen.file
    earlier = read_record(certificate_of(source), _FORMAT) if source and certificate_of(source).exists() else {}
    if source and certificate_of(source).exists() and "source_sha256" not in earlier:
        raise UsageError(f"{certificate_of(source)} is no certificate, and would be replaced. Move it elsewhere.")
    marks = earlier.get("figures", {}).get("rubric")
    if specimen and marks and marks["digest"] == rubric.digest(specimen):
        checks = (*findings.checks, rubric.check_of(marks))
    else:
        checks = (*findings.checks, judged(specimen, ask))
    if not (specimen and source and all(check.status == "passed" for check in checks)):
        return Verdict(subject.name, checks), None
    write_certificate(source, specimen, settings, checks, earlier.get("origin", {"made_by": "author"}))
    return Verdict(subject.name, checks), certificate_of(source)


def write_certificate(
    source: Path, specimen: Specimen, settings: Settings, checks: Sequence[Check], origin: Mapping[str, Any]
) -> None:
    digest = source_hash(source)
    if origin["made_by"] == "synthesis":
        origin = {"source_sha256": digest, **origin}
        origin |= {"edited": origin["source_sha256"] != digest}
    record = {
        "name": specimen.class_name,
        "source_sha256": digest,
        "gate_version": GATE_VERSION,
        "seeds": {"each_level": settings.seeds, "first": settings.first_seed},
        "fingerprint": specimen.fingerprint,
        "origin": origin,
        "passed": [check.name for check in checks],
        "figures": {check.name: check.figures for check in checks if check.figures},
    }
    with held(certificate_of(source), waits=True):
        write_record(certificate_of(source), _FORMAT, record)


def staleness(subject: Subject, settings: Settings) -> str:
    """Why the certificate does not hold, or nothing if it does."""
    try:
        specimen = call_apart(specimen_of, subject, settings)
    except Failure as failure:
        return str(failure)
    if not (specimen.file and certificate_of(specimen.file).exists()):
        return "It has no certificate."
    record = read_record(certificate_of(specimen.file), _FORMAT)
    if record.get("source_sha256") != source_hash(specimen.file):
        return "Its source or its unit tests have changed since it was certified."
    if record.get("gate_version") != GATE_VERSION:
        return f"It was certified by version {record.get('gate_version')} of the gate, and this is {GATE_VERSION}."
    if record.get("fingerprint") != specimen.fingerprint:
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
