"""A stand-in for the model. Its environment is the authoring guide's example, so that example passes the gate."""

import json
import re

from generated_envs.synthesis.concepts import FIELDS
from generated_envs.synthesis.drafts import DIVIDER
from gymverse_verifiers import rubric
from tests.pages import ROOT, blocks
from tests.servers import completion

_EXAMPLE, _, _TEST, _SHORTCUT = blocks(ROOT / "docs/guides/write-an-environment.md", "python")[:4]
SOURCE = _EXAMPLE.partition("\nenv = ")[0]
_FUNCTION = _TEST.rpartition("\n\n\n")[0]
_TESTS = "from random import Random\nfrom .hidden_number import HiddenNumber\n" + "\n".join(
    _FUNCTION.replace("itself", f"itself_{number}") for number in range(3)
)


def concept(name="HiddenNumber", summary="Narrow a range down with yes-or-no questions."):
    return json.dumps(dict.fromkeys(FIELDS, "as usual") | {"name": name, "summary": summary})


def code(name="HiddenNumber", on_generate="", source=SOURCE, tests=_TESTS):
    source = source.replace("self.budget = self.level.bits", f"self.budget = self.level.bits\n        {on_generate}")
    text = f"Here it is.\n```python\n{source}\n{DIVIDER}\n{tests}\n```\n"
    return text.replace("HiddenNumber", name).replace("hidden_number", re.sub("(?<=.)([A-Z])", r"_\1", name).lower())


def verdict(quote="Find the hidden number", failing=()):
    marks = {name: {"quote": quote, "reason": "So it is.", "passed": name not in failing} for name in rubric.criteria()}
    return json.dumps(marks)


def policies(*functions):
    return "```python\n{}\n```\n".format("\n\n".join(functions or [_SHORTCUT]))


def review(**kinds):
    return json.dumps({name: {"reason": "So it is.", "kind": kind} for name, kind in kinds.items()})


def kind_of(messages):
    request = messages[0]["content"]
    checks = "review" if "Say what kind each is." in request else "cheat"
    return {"Design": "concept", "Write": "code", "You": "rubric", "A": checks}[request.split()[0]]


def reply_line(request_id, text, finish_reason="stop"):
    response = {"status_code": 200, "body": completion(text, finish_reason)}
    return json.dumps({"custom_id": request_id, "response": response, "error": None})
