"""Read a model's concept. Its name becomes a class, a file and an id, so only a plain one is taken."""

import json
import keyword
import re
from collections.abc import Collection

import gymverse_envs
from gymverse_envs.core import module_name
from gymverse_verifiers.interface import ModelReply, Unreadable, excerpt

FIELDS = {
    "name": "in CamelCase, such as HiddenSort",
    "summary": "the rules as an agent would read them, in two to four sentences",
    "interaction": "why the next good move depends on what the last one showed or changed",
    "hidden_state": "what the agent cannot see at first, if anything",
    "commands": "two to five commands, each with its arguments, its cost and what it answers",
    "winning": "what wins, what loses, and why blind players and rules of thumb lose even at level 1",
    "knobs": "what grows from level 1 to 10 (length, structure, dependencies between moves), with both ends",
    "solver": "how a short, fast program wins every instance from the observations alone, and how the generator "
    "makes sure that it can",
}

_MOST_CHARACTERS = 8000
_RESERVED = {*gymverse_envs.__all__, "Random", "Generator", "Literal", "Conftest"}


def read_concept(reply: ModelReply, taken: Collection[str]) -> dict[str, str]:
    """Raises `Unreadable`."""
    given = reply.json_object()
    if missing := [name for name in FIELDS if not given.get(name) and name != "hidden_state"]:
        raise Unreadable(f"The JSON object lacks {', '.join(missing)}.")
    concept = {name: _text(given.get(name) or "nothing") for name in FIELDS}
    if sum(map(len, concept.values())) > _MOST_CHARACTERS:
        raise Unreadable(f"The concept is over {_MOST_CHARACTERS:,} characters. Make it shorter.")
    name = concept["name"]
    if not re.fullmatch(r"[A-Z][A-Za-z0-9]{2,39}", name):
        raise Unreadable(f"The name must be 3 to 40 ASCII letters and digits in CamelCase, not {excerpt(name, 60)}.")
    module = module_name(name)
    if (
        name in _RESERVED
        or keyword.iskeyword(name)
        or keyword.iskeyword(module)
        or re.search("^test|_(test|shortcuts)$", module)
    ):
        raise Unreadable(f"The name {name} means something else to Python, pytest or GymVerse. Choose another.")
    if name.lower() in {other.lower() for other in taken}:
        raise Unreadable(f"There is already an environment named {name}. Write a different concept.")
    return concept


def _text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode().strip()
