"""Digests of files, code and values, by which a stored result is known to belong to what is run now."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from itertools import islice
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from gymverse_envs.core.redaction import hidden, redacted

_OUR_LIBRARIES = ("gymverse_envs", "gymverse_verifiers", "envrl_trl")
_INSTALLED = (
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.USER_SITE or "-",
)
_TELLING_ATTRIBUTES = ("__wrapped__", "model", "model_name", "name_or_path", "pattern")
_MOST_DEPTH, _MOST_ITEMS, _MOST_PARTS = 12, 2000, 200_000
_BLOCK, _BLOCKS = 2**16, 1024


def digest(parts: Iterable[object]) -> str:
    found = hashlib.sha256()
    for part in parts:
        found.update(ascii(part).encode() + b"\0")
    return found.hexdigest()[:16]


def file_digest(path: Path, samples: bool = False) -> str:
    """If it `samples`, only 64 MiB of a larger file are read, from all over it."""
    with path.open("rb") as file:
        if not samples or (size := os.fstat(file.fileno()).st_size) <= _BLOCK * _BLOCKS:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
        found = hashlib.sha256(str(size).encode())
        for number in range(_BLOCKS):
            file.seek((size - _BLOCK) * number // (_BLOCKS - 1))
            found.update(file.read(_BLOCK))
        return found.hexdigest()[:16]


def source_digest(*things: object) -> str:
    """Of the files that define classes or functions, and of the user's own modules that those import."""
    waiting = [sys.modules.get(getattr(_inner(thing), "__module__", "")) for thing in things]
    files = {
        module.__file__: module.__package__ or ""
        for module in waiting
        if module and getattr(module, "__file__", None) and module.__name__.partition(".")[0] not in _OUR_LIBRARIES
    }
    found: dict[object, str] = {}
    while files:
        file, package = files.popitem()
        with suppress(OSError, SyntaxError, ValueError, ImportError):
            found[file] = file_digest(Path(str(file)))
            for spec in _imported(Path(str(file)), package):
                if spec.origin not in found and not _is_library(spec.name, spec.origin):
                    files[str(spec.origin)] = spec.parent or ""
    return digest(sorted(found.values()))


def value_digest(value: object) -> str:
    """Of a function or an object, with the code, data and weights that it refers to, as far as those can be seen."""
    return digest(islice(_parts(value, {}, 0), _MOST_PARTS))


def _inner(thing: object) -> object:
    return _inner(thing.func) if isinstance(thing, partial) else thing


def _imported(file: Path, package: str) -> Iterator[ModuleSpec]:
    """The modules that a file names, and their packages. None of them is run."""
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{base}.{alias.name}" for alias in node.names]
    for top, *rest in (name.split(".") for name in names):
        spec = None if top in sys.stdlib_module_names or top == "__main__" else find_spec(top)
        while spec:
            yield spec
            places = list(spec.submodule_search_locations or ())
            spec = PathFinder.find_spec(f"{spec.name}.{rest.pop(0)}", places) if rest and places else None


def _is_library(name: str, file: str | None) -> bool:
    return name.partition(".")[0] in _OUR_LIBRARIES or not file or file.startswith(_INSTALLED)


def _is_users(kind: Any) -> bool:
    name = getattr(kind, "__module__", None) or "__main__"
    if name == "__main__" or name not in sys.modules:
        return True
    return not _is_library(name, getattr(sys.modules[name], "__file__", None))


def _parts(value: Any, met: dict[int, object], depth: int) -> Iterator[object]:
    if isinstance(value, str | PurePath):
        yield redacted(str(value))
    elif value is None or isinstance(value, bytes | int | float | complex | range | Enum):
        yield value
    elif id(value) not in met and depth < _MOST_DEPTH:
        met[id(value)] = value
        yield getattr(value if isinstance(value, type) else type(value), "__qualname__", "")
        for member in islice(_members(value), _MOST_ITEMS):
            yield from _parts(member, met, depth + 1)


def _members(value: Any) -> Iterable[object]:
    if isinstance(value, Mapping):
        items = () if value is os.environ else list(value.items())
        return (part for key, one in items for part in (key, hidden(one, str(key)) if isinstance(one, str) else one))
    if isinstance(value, list | tuple):
        return len(value), *value[:_MOST_ITEMS]
    if isinstance(value, set | frozenset):
        return sorted(map(value_digest, value))
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, *value.co_consts
    if isinstance(value, FunctionType):
        return _function_members(value)
    if isinstance(value, ModuleType):
        file = getattr(value, "__file__", None)
        return [value.__name__] if _is_library(value.__name__, file) else [file_digest(Path(str(file)))]
    if isinstance(value, type):
        own = {name: one for name, one in vars(value).items() if name not in ("__module__", "__firstlineno__")}
        return (value.__bases__, own) if _is_users(value) else ()
    return _object_members(value)


def _function_members(function: FunctionType) -> Iterator[object]:
    captured = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            captured[name] = cell.cell_contents
    if not _is_users(function):
        yield function.__qualname__, getattr(function, "__wrapped__", None)
        return
    codes, names = [function.__code__], set[str]()
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        names.update(code.co_names)
    used = {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__, captured, used)


def _object_members(value: Any) -> Iterator[object]:
    """Of a library's object, only what says which model it is. The rest is connections, locks and caches."""
    with suppress(Exception):
        if hasattr(value, "shape"):
            flat = value.reshape(-1)
            yield str(flat[:: max(1, len(flat) // 256)].tolist())
        elif hasattr(value, "state_dict"):
            yield dict(value.state_dict())
        elif _is_users(type(value)) or isinstance(value, Namespace | SimpleNamespace):
            yield from (type(value), vars(value))
        else:
            yield str(getattr(value, "base_url", "")), *(getattr(value, name, None) for name in _TELLING_ATTRIBUTES)
