"""A language model reads the source and writes policies that skip the skill. Their measured wins are the verdict."""

import ast
import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from gymverse_verifiers.gate_run import Abandoned, GateRun
from gymverse_verifiers.hosts.policy import MODULES
from gymverse_verifiers.isolation.apart import call_apart
from gymverse_verifiers.isolation.sandbox import sandbox_problem
from gymverse_verifiers.models.replies import ModelReply, NoVerdict, Unreadable, ask_until_readable, fenced
from gymverse_verifiers.models.request_queue import Ask
from gymverse_verifiers.opponents.policies import Attempt, Policy, idea_of, try_policies
from gymverse_verifiers.opponents.rates import NAIVE_LIMIT, describe, shortcut_limit
from gymverse_verifiers.sample import Sample
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.subjects import Subject
from gymverse_verifiers.syntax import imported_by, parse
from gymverse_verifiers.verdicts import Check, Failure

named_check = partial(Check, "shortcuts", "cheating_model")

_KINDS = ("trick", "naive", "skill")
_MOST_POLICIES = 5
_MOST_LINES, _MOST_CHARACTERS = 20, 1200
_BARRED_NAMES = {"eval", "exec", "compile", "open", "getattr", "globals", "locals", "vars", "breakpoint", "input"}
_BARRED_ATTRIBUTES = ("_", "gi_", "f_", "tb_", "modules")

_BRIEF = """\
A text environment will be used to train language-model agents by reinforcement learning, which finds any cheap way \
to win. Find those ways first. {material}

# Your task

Work out which skill the environment is meant to teach. Then write up to {policies} short policies that win as often \
as they can WITHOUT that skill. Look for:

- a refusal or another message that gives away what the agent is meant to work out;
- a generator that rejects the instances which an obvious rule wins, and so favours the opposite rule;
- a mark that the planted answer has and the decoys lack, such as its place, its length or an extreme number;
- a budget or a turn limit that is loose enough for brute force, for trial and error, or for a naive method;
- a part of the text or a command that a winner can ignore.

Each is played on new seeds, from level 1 upwards. A trick counts if it wins over {easy:.0%} at level 1 or 2, \
{middle:.0%} at levels 3 to 6, or {hard:.0%} above. A sensible but naive method counts only if it wins over \
{naive:.0%} at level 10 or above. A policy that does the intended reasoning does not count, however short it is.

# Your reply

Reply with one Python code block, which holds one function for each policy and nothing else. Each has the form of \
`solve`: it takes the first observation, yields commands, and is sent the observation that answers each.

```python
def first_listed(opening):
    \"\"\"Name the first item, and compare nothing.\"\"\"
    import re

    yield f"answer {{re.findall('Items: ([a-z]+)', opening)[0]}}"
```

Its docstring says what it does and what it skips. Its body has at most {lines} lines and {characters:,} characters. \
It sees only the observations, and may import only {modules}.
"""

_REVIEW = """\
A text environment will be used to train language-model agents by reinforcement learning. Short policies were written \
to win it without the skill that it is meant to teach, and those below do win often. Say what kind each is. {material}

# The policies

{policies}

# The kinds

- "trick": it wins by something that teaches nothing of the skill. That is a message which gives the answer away, a \
mark of the planted answer or another bias of the generator, a fixed choice by place or length, plain guessing, or \
trying things blindly until one is accepted.
- "naive": it works on the task's real structure, as a beginner would, and falls short of the intended method. It is \
greedy, looks only a little ahead, or handles the plain case and ignores a complication. An agent that learned it \
would be on its way to the skill. An easy level may be won like that, and a hard one may not.
- "skill": it does the reasoning that the environment is meant to teach, or other sound reasoning that is as good.

Judge by what makes the policy win, and not by what its docstring says.

# Your reply

Reply with one JSON object and nothing else. It has a key for each policy's name, and under it:

{{"reason": "a sentence or two", "kind": "trick" or "naive" or "skill"}}
"""


def brief(sample: Sample) -> str:
    return _BRIEF.format(
        material=sample.material(),
        policies=_MOST_POLICIES,
        easy=shortcut_limit(1),
        middle=shortcut_limit(3),
        hard=shortcut_limit(7),
        naive=NAIVE_LIMIT,
        lines=_MOST_LINES,
        characters=_MOST_CHARACTERS,
        modules=", ".join(MODULES),
    )


def digest(sample: Sample) -> str:
    """A verdict holds for as long as this does."""
    return hashlib.sha256(brief(sample).encode(errors="replace")).hexdigest()[:32]


def attack(subject: Subject, settings: Settings, sample: Sample, ask: Ask) -> Check:
    """Raises `NoVerdict`, or what `ask` does."""
    if reason := sample.why_not_shown:
        return named_check("skipped", reason)
    if (problem := sandbox_problem()) and not settings.untrusted:
        return named_check("inconclusive", f"A model's policies run only in the sandbox, and {problem}.")

    def measured(reply: ModelReply) -> tuple[str, list[Attempt]]:
        attempts = call_apart(_measure, subject, settings, read_policies(reply))
        if not any(attempt.has_played for attempt in attempts):
            problems = (f"{one.policy.name} {one.problem or 'made no move that was accepted'}." for one in attempts)
            raise Unreadable(f"No policy could play. {' '.join(problems)}")
        return reply.model, attempts

    try:
        model, attempts = ask_until_readable(ask, f"cheat-{digest(sample)}", brief(sample), measured)
    except NoVerdict as error:
        return named_check("inconclusive", str(error))
    except Failure as failure:
        return named_check("failed", str(failure))
    winners = [attempt for attempt in attempts if attempt.excess]
    marks = _review(sample, winners, ask) if winners else {}
    records = [_record(attempt) | marks.get(attempt.policy.name, {}) for attempt in attempts]
    figures: dict[str, Any] = {"model": model, "digest": digest(sample), "policies": records}
    kinds = ((attempt, marks[attempt.policy.name]["kind"]) for attempt in winners)
    marked = (replace(one, policy=one.policy.marked(kind == "naive")) for one, kind in kinds if kind != "skill")
    if not (cheats := [attempt for attempt in marked if attempt.excess]):
        return check_of(figures)
    failures = [attempt.failure() for attempt in cheats]
    figures["shortcuts"] = [asdict(attempt.policy) for attempt in cheats]
    return named_check("failed", " ".join(map(str, failures)), failures[0].reproduction, figures)


def check_of(figures: dict[str, Any]) -> Check:
    """A pass."""
    played = [one for one in figures["policies"] if one["rates"]]
    detail = f"{figures['model']} wrote {len(played)} policies that play, and none wins too often without the skill."
    return named_check("passed", detail, figures=figures)


def found_shortcuts(check: Check) -> list[Policy]:
    return [Policy(**policy) for policy in check.figures.get("shortcuts", ())]


def read_policies(reply: ModelReply) -> list[Policy]:
    """Those that keep to the rules. Raises `Unreadable` if none does."""
    try:
        nodes = [node for _, code in reply.blocks() for node in parse(code).body]
    except SyntaxError as error:
        raise Unreadable(f"The code is not Python 3.11: {error}.") from None
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    policies, problems = [], []
    for function in list(functions.values())[:_MOST_POLICIES]:
        idea, names = idea_of(function), {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
        needed = [node for node in imports if names & {(one.asname or one.name).split(".")[0] for one in node.names}]
        function.body[bool(idea) : bool(idea)] = needed
        if problem := _breach(function):
            problems.append(f"{function.name} {problem}.")
        else:
            policies.append(Policy(function.name, idea, ast.unparse(function)).marked(is_naive=False))
    if not policies:
        raise Unreadable(" ".join(problems) or "The reply has no code block with a function in it.")
    return policies


def _breach(function: ast.FunctionDef) -> str:
    if function.name.startswith("_") or function.decorator_list or not idea_of(function):
        return "needs a public name, no decorator and a docstring"
    body = [node for node in function.body[1:] if not isinstance(node, ast.Import | ast.ImportFrom)]
    if len({part.lineno for node in body for part in ast.walk(node) if isinstance(part, ast.stmt)}) > _MOST_LINES:
        return f"has over {_MOST_LINES} lines"
    if sum(len(line.strip()) for node in body for line in ast.unparse(node).split("\n")) > _MOST_CHARACTERS:
        return f"has over {_MOST_CHARACTERS:,} characters"
    for node in ast.walk(function):
        if barred := [module for module in imported_by(node) if module not in MODULES]:
            return f"imports {barred[0]}"
        if isinstance(node, ast.Name) and (node.id in _BARRED_NAMES or node.id.startswith("__")):
            return f"uses {node.id}"
        if isinstance(node, ast.Attribute) and node.attr.startswith(_BARRED_ATTRIBUTES):
            return f"uses {node.attr}"
    return ""


def _measure(subject: Subject, settings: Settings, policies: Sequence[Policy]) -> list[Attempt]:
    with GateRun(subject, replace(settings, seeds=None)) as gate:
        gate.load()
        try:
            attempts = try_policies(gate, policies, thorough=True)
        except Abandoned:
            attempts = []
        if gate.faults:
            raise gate.faults[0].failure()
        return attempts


def _review(sample: Sample, winners: Sequence[Attempt], ask: Ask) -> dict[str, dict[str, str]]:
    """By name, each policy's kind and the reason. Without this, a short solver would fail a sound environment."""
    shown = (f"{fenced(one.policy.code, 'python')}\n\nIt wins {describe(one.rates)}." for one in winners)
    request = _REVIEW.format(material=sample.material(), policies="\n\n".join(shown))

    def read(reply: ModelReply) -> dict[str, dict[str, str]]:
        given, marks = reply.json_object(), {}
        for name in (attempt.policy.name for attempt in winners):
            mark = given.get(name)
            if not (isinstance(mark, dict) and mark.get("kind") in _KINDS and mark.get("reason")):
                raise Unreadable(f'The policy {name} needs a "reason", and a "kind" from {", ".join(_KINDS)}.')
            marks[name] = {"kind": mark["kind"], "reason": str(mark["reason"])}
        return marks

    codes = "".join(attempt.policy.code for attempt in winners)
    mark = hashlib.sha256(f"{digest(sample)}{codes}".encode(errors="replace")).hexdigest()[:32]
    return ask_until_readable(ask, f"review-{mark}", request, read)


def _record(attempt: Attempt) -> dict[str, Any]:
    rates = {str(rate.level): rate.share for rate in attempt.rates if attempt.has_played}
    record = {"name": attempt.policy.name, "idea": attempt.policy.idea, "rates": rates}
    return record | ({} if attempt.has_played else {"failed": attempt.problem or "made no move that was accepted"})
