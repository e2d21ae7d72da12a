"""The pool of an evolving run: its environments as families, and its rounds, a page of each at a time."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from gymverse_envs.core.errors import UsageError, describe
from gymverse_envs.core.storage import read_record
from gymverse_envs.rollout.episodes import STORY_FILE, STORY_FORMAT, Episode
from gymverse_envs.serving.episode_file import BAD_LINE
from gymverse_envs.serving.protocol import Refusal
from gymverse_envs.serving.run_listing import PAGE_SIZE
from gymverse_envs.serving.run_log import stamp_of

Record = dict[str, Any]

# A shape is a type, [the shape of each item], {str: that of each value}, {field: its shape}, or (a shape, None).
_RATE = (float, None)
_HELD_OUT = ({"success": _RATE, "by_env": {str: _RATE}}, None)
_ROUND = {
    "round": int,
    "began": int,
    "admitted": [str],
    "retired": [str],
    "rejoined": [str],
    "rejected": [{"name": str, "stage": str, "reason": str}],
    "tokens": {"prompt": int, "completion": int},
    "problem": str,
    "held_out": _HELD_OUT,
}
_TIMELINE = {
    "name": str,
    "kind": str,
    "parent": str,
    "joined": int,
    "left": (int, None),
    "history": [{"rollout": int, "episodes": int, "success": _RATE, "level": int}],
}
_ON_DEMAND = {
    "reason": str,
    "summary": str,
    "round": int,
    "certificate": str,
    "why_left": str,
    "calibration": {str: _RATE},
    "first_level": int,
    "fault": (Episode, None),
}
_STORY = {
    "rollouts": int,
    "period": int,
    "start": ({"rollout": int, "held_out": _HELD_OUT}, None),
    "rounds": [_ROUND],
    "environments": [_TIMELINE | _ON_DEMAND],
}


class RunStory:
    def __init__(self, folder: Path) -> None:
        self.path = folder / STORY_FILE
        self._seen: tuple[int, ...] = ()
        self._story: Record = {}
        self._problem = ""

    def shown(self, env: str, envs_page: int | None, rounds_page: int | None) -> Record:
        """Pages count from 1. Unless another is asked for, that of the environments is the one that has `env`."""
        self._catch_up()
        story, members = self._story, self._story["environments"]
        place = next((place for place, one in enumerate(members) if one["name"] == env), None)
        timeline = _page(members, envs_page or (place or 0) // PAGE_SIZE + 1)
        timeline["rows"] = [{name: one[name] for name in (*_TIMELINE, "depth")} for one in timeline["rows"]]
        return story | {
            "environments": timeline,
            "rounds": _page(story["rounds"][::-1], rounds_page or 1),
            "active": sum(one["left"] is None for one in members),
            "chosen": None if place is None else members[place],
        }

    def _catch_up(self) -> None:
        if not (now := stamp_of(self.path)):
            raise Refusal(404, "no_story", f"This run has no {STORY_FILE}, which `gymverse evolve` writes.")
        if now != self._seen:
            self._seen, self._problem = now, ""
            try:
                story = _checked(read_record(self.path, STORY_FORMAT), _STORY, STORY_FILE)
                self._story = story | {"environments": _by_family(story["environments"])}
            except UsageError as error:
                self._problem = str(error)
            except BAD_LINE as error:
                self._problem = f"{STORY_FILE} cannot be read. {describe(error):.200}"
        if self._problem:
            raise Refusal(422, "unreadable_story", self._problem)


def _checked(value: Any, shape: Any, name: str) -> Any:
    """Only the fields that the shape names, so that the page can rely on all that it gets."""
    match shape, value:
        case tuple(), _:
            return None if value is None else _checked(value, shape[0], name)
        case list(), list():
            return [_checked(item, shape[0], name) for item in value]
        case dict(), dict() if str in shape:
            return {key: _checked(item, shape[str], name) for key, item in value.items()}
        case dict(), dict():
            return {field: _checked(value[field], inner, field) for field, inner in shape.items()}
        case _, dict() if shape is Episode:
            return Episode._from_dict(value).to_dict()
        case _, int() | float() if shape is float:
            return value if math.isfinite(value) else None
        case _ if type(value) is shape:
            return value
    raise ValueError(f"{name} cannot be {value!r:.40}")


def _by_family(members: list[Record]) -> list[Record]:
    """Each is followed by its descendants. One whose parent was not there before it heads a family of its own."""
    members = sorted(members, key=lambda one: one["round"])
    children: dict[int | None, list[int]] = defaultdict(list)
    places: dict[str, int] = {}
    for place, one in enumerate(members):
        children[places.get(one["parent"])].append(place)
        places[one["name"]] = place
    ordered, waiting = [], [(place, 0) for place in reversed(children[None])]
    while waiting:
        place, depth = waiting.pop()
        ordered.append(members[place] | {"depth": depth})
        waiting += [(child, depth + 1) for child in reversed(children[place])]
    return ordered


def _page(rows: list[Record], number: int) -> Record:
    last = max(1, math.ceil(len(rows) / PAGE_SIZE))
    number = min(max(1, number), last)
    start = (number - 1) * PAGE_SIZE
    return {"number": number, "last": last, "total": len(rows), "rows": rows[start : start + PAGE_SIZE]}
