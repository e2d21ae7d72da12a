"""What the model is asked."""

import json
from collections.abc import Mapping
from importlib.resources import files

from generated_envs.synthesis import drafts
from generated_envs.synthesis.candidates import Brief, Candidate
from generated_envs.synthesis.concepts import FIELDS
from gymverse_envs.core import installed, module_name
from gymverse_envs.rollout import Messages
from gymverse_verifiers.interface import fenced

_DOMAINS = {
    "tool": "The agent works a simulated system through commands, as it would an API. The final state of the system is "
    "judged, including what must not have changed.",
    "game": "The agent plays a game or a puzzle whose state changes with each move, and has to plan ahead.",
    "algo": "The agent carries out an algorithm step by step, often on hidden data, within a budget that a good "
    "algorithm meets and brute force does not.",
    "logic": "The agent gathers facts or takes steps of inference, and deduces an answer that needs no luck.",
}
_EXAMPLES = {
    "tool": ("calendar", "helpdesk"),
    "game": ("labyrinth", "mastermind"),
    "algo": ("hidden_sort", "shortest_path"),
    "logic": ("knights_knaves", "horn_proof"),
}
# Requests of one Batch file cannot see each other's answers, so each is nudged a different way.
# fmt: off
_ANGLES = (
    "moves that cannot be undone", "structure that is learned by probing", "things that depend on each other",
    "a scarce resource", "space or geometry", "time and order", "sources that disagree", "sums and remainders",
    "strings or sequences", "a system that reacts", "nested or tree-like things", "finding and mending a fault",
    "sharing things out",
)
# fmt: on
_AIMS = {
    "stepping_stone": "Design a stepping stone to {parent}. At its first levels this agent must win sometimes but not "
    "always, and its later levels must teach, in small steps, what the agent lacks there. Keep the wording, the "
    "commands and the form of the observations where you can, so that what is learnt carries over.",
    "harder": "Design a harder relative of {parent}. At its first levels this agent must win sometimes but not always, "
    "and it must call for some reasoning that {parent} does not.",
    "new": "Design a new mechanic. At its first levels this agent must win sometimes but not always.",
}
_NEW = "It must call for a different skill from each of these, which exist."
_RELATED = (
    "It may be near {parent}, but its mechanic or its instances must differ from those of each of these, which exist. "
    "A change of wording alone is no difference."
)
_SUMMARY_CHARACTERS = 240
_MOST_LISTED = 100

_ABSTRACTION = """\
Design a text environment in which language-model agents will be trained by reinforcement learning. This is the guide \
by which it will be built and checked:

{guide}

# What to design

The domain is {domain}. {meaning}

{steer}

{novelty} A new story on the same mechanic is a copy.

{existing}

Keep to one simple mechanic: it must fit in 100 to 180 lines of Python, solver included. Write no code yet. \
Reply with one JSON object and \
nothing else. Each value is a string:

{fields}
"""

_CONSTRUCTION = """\
Write a text environment in which language-model agents will be trained by reinforcement learning. This is the guide:

{guide}

# What `gymverse_envs.toolkit` holds

{toolkit}

# Environments that passed, the first with its tests

{examples}
{purpose}
# The concept

{concept}

Change a detail if that is needed to pass the gate, but keep the mechanic and the name.

# Your reply

Reply with exactly one Python code block. It holds the file {module}.py, then the line `{divider}`, then the file \
{module}_test.py.

- {module}.py has, in this order: a docstring that says why every instance can be won, the class {name} with its \
rules, levels, generator and commands, and `solve`. Aim for 100 to 180 lines of at most {width} characters, and \
simplify the concept rather than go over. Write Python 3.11 that mypy accepts, with names that a reader understands, \
and use the toolkit where it fits.
- {module}_test.py begins its own imports, with `from .{module} import {name}`. It has at least {tests} plain \
functions named test_..., which set up small cases by hand and assert what the rules say of them.
- Import only from: {modules}. Do not print, and use no eval, exec, compile or open.
"""


def abstraction(candidate: Candidate, existing: Mapping[str, str]) -> Messages:
    """`existing` has the rules of each environment, by name."""
    listed = list(existing.items())[-_MOST_LISTED:]
    angle = f"If you need a place to start, think of {_ANGLES[candidate.number % len(_ANGLES)]}."
    steer = f"The topic is: {candidate.topic}" if candidate.topic else angle
    if candidate.brief:
        steer = _purpose(candidate, candidate.brief) + ("" if candidate.parent else f"\n\n{angle}")
    request = _ABSTRACTION.format(
        guide=_guide(),
        domain=candidate.domain,
        meaning=_DOMAINS[candidate.domain],
        steer=steer,
        novelty=_RELATED.format(parent=candidate.parent) if candidate.parent else _NEW,
        existing="\n".join(f"- {name}: {' '.join(rules.split())[:_SUMMARY_CHARACTERS]}" for name, rules in listed),
        fields="\n".join(f'- "{name}": {meaning}' for name, meaning in FIELDS.items()),
    )
    return _with_repair(request, candidate, "Give the whole JSON object again.")


def construction(candidate: Candidate) -> Messages:
    request = _CONSTRUCTION.format(
        guide=_guide(),
        toolkit=fenced(files("gymverse_envs").joinpath("toolkit.py").read_text("utf-8"), "python"),
        examples=_examples(candidate),
        purpose=f"\n# What it is for\n\n{_purpose(candidate, candidate.brief)}\n" if candidate.brief else "",
        concept=fenced(json.dumps(candidate.concept, indent=2, ensure_ascii=False), "json"),
        name=candidate.name,
        module=module_name(candidate.name),
        divider=drafts.DIVIDER,
        width=drafts.LINE_LENGTH,
        tests=drafts.LEAST_TESTS,
        modules=", ".join(drafts.MODULES),
    )
    again = "Mend the cause, not just the case: the next check uses other seeds. Give all the code again, in one block."
    return _with_repair(request, candidate, again)


def _purpose(candidate: Candidate, brief: Brief) -> str:
    parts = [f"It is for one agent that is in training. {brief.reason} {_AIMS[brief.kind].format(parent=brief.parent)}"]
    parts += [f"The agent's trainer adds: {candidate.topic}"] * bool(candidate.topic) + [brief.evidence]
    parts += [f"This is {brief.parent}:\n\n{fenced(brief.parent_source, 'python')}"] * bool(brief.parent_source)
    return "\n\n".join(parts)


def _examples(candidate: Candidate) -> str:
    """Two of its own domain, unless they are held out. A parent's source takes the place of the second."""
    brief = candidate.brief
    unseen = {installed()[env_id].module for env_id in (brief.unseen if brief else ()) if env_id in installed()}
    own_first = sorted(_EXAMPLES, key=lambda domain: domain != candidate.domain)
    named = [(f"generated_envs.{domain}", name) for domain in own_first for name in _EXAMPLES[domain]]
    chosen = [one for one in named if ".".join(one) not in unseen][: 1 if brief and brief.parent_source else 2]
    shown: list[str] = []
    for package, name in chosen:
        source, tests = (files(package).joinpath(f"{file}.py").read_text("utf-8") for file in (name, f"{name}_test"))
        whole = drafts.Draft(name, source, tests.replace(f"from {package}.", "from ."))
        shown.append(fenced(source, "python") if shown else str(whole))
    return "\n\n".join(shown)


def _guide() -> str:
    return fenced(files(__package__).joinpath("authoring.md").read_text("utf-8"), "markdown")


def _with_repair(request: str, candidate: Candidate, again: str) -> Messages:
    """Only the latest reply is shown, so that a request does not grow with the rounds."""
    messages = [{"role": "user", "content": request}]
    if candidate.repairs:
        latest = candidate.repairs[-1]
        messages.append({"role": "assistant", "content": latest.shown or "(nothing)"})
        messages.append({"role": "user", "content": f"That did not pass.\n\n{latest.problem}\n\n{again}"})
    return messages
