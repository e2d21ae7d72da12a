"""Results kept in the user's cache folder, by the content that they were made from."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from gymverse_envs.benchmarks import cache_folder
from gymverse_envs.core import digest, write_whole


def cached(kind: str, content: Iterable[object], make: Callable[[], Any]) -> Any:
    """What `make` gives, as JSON gives it back. A damaged entry is made again, and a read-only cache is no error."""
    key = digest(content)
    file = cache_folder() / "diversity" / f"{kind}-{key}.json"
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        entry = json.loads(file.read_bytes())
        if entry["check"] == digest([key, entry["value"]]):
            return entry["value"]
    value = json.loads(json.dumps(make()))
    with suppress(OSError):
        write_whole(file, json.dumps({"check": digest([key, value]), "value": value}))
    return value
