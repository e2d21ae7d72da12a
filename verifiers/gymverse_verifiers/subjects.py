"""Say what to examine without running it: code that the user names is only ever imported in a worker."""

import base64
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium as gym

from gymverse_envs import Task, UsageError
from gymverse_envs.core import MIXTURES, describe, find_solve, hidden, installed, make_mixture, suggestion, unknown_id

Env = str | Callable[..., Any]


@dataclass(frozen=True)
class Subject:
    """`env` and `solver` are each {"reference": text} or {"pickle": base64}."""

    name: str
    env: Mapping[str, str]
    solver: Mapping[str, str] | None = None
    env_args: Mapping[str, Any] = field(default_factory=dict)
    import_path: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The files and folders that hold its code, which a sandbox must show."""


def subjects_of(env: Env, solver: Env | None = None, env_args: Mapping[str, Any] | None = None) -> list[Subject]:
    """One subject, or one for each member of a mixture."""
    hidden(arguments := dict(env_args or {}))  # so that a verdict does not echo a secret among them
    if isinstance(env, str) and (env_id := env.strip().removeprefix("gymverse_envs:")) in MIXTURES:
        members = make_mixture(env_id, arguments.pop("split", None)).members
        return [subject for member in members for subject in subjects_of(member, solver, arguments)]
    if solver is None and isinstance(env, type) and issubclass(env, Task):
        solver = find_solve(env)  # a class that travels by value leaves its module behind
    located, files = _locate_env(env)
    solved, solver_files = (None, []) if solver is None else _locate(solver)
    import_path = tuple(str(Path(entry).resolve()) for entry in sys.path)
    return [Subject(name_of(env), located, solved, arguments, import_path, tuple(map(str, files + solver_files)))]


def name_of(env: Env) -> str:
    return env if isinstance(env, str) else getattr(getattr(env, "func", env), "__name__", type(env).__name__)


def _locate_env(env: Env) -> tuple[dict[str, str], list[Path]]:
    if isinstance(env, str):
        env = env.strip()
        if env in installed():
            return {"reference": env}, _files_of(installed()[env].module, "")
        if env in gym.registry:  # perhaps by the calling program alone
            return _locate(partial(gym.make, gym.spec(env), disable_env_checker=True))
        if ":" not in env:
            raise (
                UsageError(f"Name what to make in the file, as in {env}:MyEnv.")
                if env.endswith(".py")
                else unknown_id(env)
            )
    return _locate(env)


def _locate(target: Env) -> tuple[dict[str, str], list[Path]]:
    if not isinstance(target, str):
        if not callable(target):
            raise UsageError(f"Give an id, or a function or class that makes a new one each time; not {target!r}.")
        try:
            return {"pickle": base64.b64encode(cloudpickle.dumps(target)).decode()}, []
        except Exception as error:
            raise UsageError(
                f"{name_of(target)} cannot be sent to another process ({describe(error)}). "
                "Name it as module:callable or path/to/file.py:callable."
            ) from None
    location, _, name = target.strip().rpartition(":")
    if not (location and name):
        raise UsageError(f"Write {target!r} as module:name or path/to/file.py:name.")
    files = _files_of(location, name)
    return {"reference": f"{files[0] if location.endswith('.py') else location}:{name}"}, files


def _files_of(location: str, name: str) -> list[Path]:
    if not location.endswith(".py"):
        package = location.partition(".")[0]
        spec = find_spec(package) if package.isidentifier() else None
        if spec is None:
            raise UsageError(f"There is no module named {package}. Install it, or name a file: path/to/file.py:{name}.")
        return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    path = Path(location).expanduser().resolve()
    if not path.is_file():
        raise UsageError(f"There is no file {location}.")
    text = path.read_text(errors="replace")
    words = set(re.findall(r"\w+", text))
    if (first := name.partition(".")[0]).isidentifier() and first not in words and "import *" not in text:
        defined = re.findall(r"^(?:class|def) (\w+)", text, re.MULTILINE)
        raise UsageError(f"{location} has nothing named {name}.{suggestion(name, defined)}")
    return [path, unit_tests_of(path), shortcuts_of(path)]


def unit_tests_of(source: Path) -> Path:
    return source.with_name(f"{source.stem}_test.py")


def shortcuts_of(source: Path) -> Path:
    return source.with_name(f"{source.stem}_shortcuts.py")
