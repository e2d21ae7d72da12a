"""Find the user's code from `module:name` or `path/to/file.py:name`."""

import hashlib
import sys
from functools import cache, reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from gymverse_envs.core.errors import UsageError, describe, suggestion


def load_reference(reference: str) -> Any:
    location, _, name = reference.rpartition(":")
    if not location or not name:
        raise UsageError(f"Write {reference!r} as module:name or path/to/file.py:name.")
    module = load_module(location)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise UsageError(f"{location} has nothing named {name}.{suggestion(name, dir(module))}") from None


def load_module(location: str) -> ModuleType:
    try:
        return (
            _load_file(Path(location).expanduser().resolve()) if location.endswith(".py") else import_module(location)
        )
    except Exception as error:
        raise UsageError(f"{location} cannot be imported. {describe(error)}") from error


@cache
def _load_file(path: Path) -> ModuleType:
    # The name depends on the path, so that two files called env.py do not replace each other.
    name = f"_gymverse_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules beside it
    spec.loader.exec_module(module)
    return module
