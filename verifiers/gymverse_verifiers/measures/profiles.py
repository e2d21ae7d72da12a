"""Take the profiles of environments, playing only those that the cache does not hold."""

import ast
import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import gymverse_envs
from gymverse_envs import UsageError
from gymverse_envs.core import digest, file_digest, installed
from gymverse_verifiers.isolation.apart import call_apart, cores, side_by_side
from gymverse_verifiers.isolation.sandbox import sandbox_problem
from gymverse_verifiers.measures import recording
from gymverse_verifiers.measures.cache import cached
from gymverse_verifiers.measures.likeness import Embedder, Profile
from gymverse_verifiers.measures.recording import Recording, record
from gymverse_verifiers.sample import Sample
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.subjects import Subject
from gymverse_verifiers.syntax import imported_by, parse
from gymverse_verifiers.verdicts import Failure, printable


def profiles_of(subjects: Sequence[Subject], embedder: Embedder) -> list[Profile]:
    from tqdm import tqdm

    recordings = side_by_side(_recording, subjects, cores())
    coming = tqdm(recordings, total=len(subjects), unit="environment", leave=False, disable=None)
    return [Profile.of(subject.name, played, embedder) for subject, played in zip(subjects, coming, strict=True)]


def profile_of_draft(sample: Sample, embedder: Embedder, settings: Settings) -> Profile:
    """Of a Task whose whole code is the sample's source. If it cannot be played, its code and commands must do."""
    try:
        content = [_engine(), sample.class_name, sample.source]
        played = Recording.from_dict(cached("episodes", content, lambda: asdict(_record_draft(sample, settings))))
    except Failure:
        played = Recording("", next(iter(sample.episodes.values()), ""), "", [], [])
    return Profile.of(sample.class_name, replace(played, rules=sample.rules, source=sample.source), embedder)


def _record_draft(sample: Sample, settings: Settings) -> Recording:
    if settings.sandbox and (problem := sandbox_problem()):
        raise Failure(problem)
    with tempfile.TemporaryDirectory(prefix="gymverse-") as stage:
        Path(stage, "draft.py").write_text(sample.source, encoding="utf-8")
        env = {"reference": f"draft:{sample.class_name}"}
        return call_apart(record, Subject(sample.class_name, env, import_path=(stage,), files=(stage,)), settings)


def _recording(subject: Subject) -> Recording:
    try:
        if not (source := _installed_source(subject)):
            return call_apart(record, subject, Settings())
        content = [_engine(), subject.name, source]
        return Recording.from_dict(cached("episodes", content, lambda: asdict(record(subject, Settings()))))
    except Failure as failure:
        raise UsageError(f"{subject.name} cannot be played; see `gymverse verify`. {printable(str(failure))}") from None


def _installed_source(subject: Subject) -> str:
    """A digest of an installed environment's file, and of those that it imports from its pack. Others have none."""
    if subject.name not in installed() or subject.env_args or subject.solver:
        return ""
    pack = Path(subject.files[0])
    files = [pack.joinpath(*installed()[subject.name].module.split(".")[1:]).with_suffix(".py")]
    modules = sorted(pack.rglob("*.py"))
    try:
        for file in files:
            nodes = ast.walk(parse(file.read_text("utf-8-sig")))
            imports = " ".join(ast.unparse(node) for node in nodes if imported_by(node))
            named = set(re.findall(r"\w+", imports))
            files += [other for other in modules if _module_name(other) in named and other not in files]
        return digest(map(file_digest, files))
    except (OSError, SyntaxError, ValueError):
        return ""  # the worker will say what is wrong


def _module_name(file: Path) -> str:
    return file.parent.name if file.stem == "__init__" else file.stem


@cache
def _engine() -> str:
    """A digest of what decides the episodes, other than an environment's own code."""
    library = Path(gymverse_envs.__file__).parent
    files = [Path(recording.__file__), *library.glob("core/*.py"), library / "toolkit.py"]
    return digest([sys.version_info[:2], *map(file_digest, sorted(files))])
