"""What is left of an environment's commands and episodes without their words."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import pairwise
from math import log2
from statistics import median

from gymverse_envs.core import digest
from gymverse_verifiers.measures.recording import Recording, Step

_HELP = re.compile(r"Commands, one per turn:\n((?:- .*\n)+)")
_BUDGET = re.compile(r"\nBudget: \d+\.$")
_TOKEN = re.compile(r"\w+|[^\w ]")
_NUMBER = re.compile(r"\d+")

Command = tuple[int, bool, bool]
"""How many arguments it has, whether one is a list, and whether it has a cost."""


def commands_of(opening: str) -> dict[str, Command]:
    """By the usage, as a Task's first observation lists them."""
    listed = _HELP.search(opening)
    commands = {}
    for line in listed[1].splitlines() if listed else ():
        usage = line[2:].partition(": ")[0]
        arguments = sum(not word.islower() or "|" in word for word in usage.split()[1:])
        commands[usage] = arguments, "..." in usage, bool(re.search(r"Costs \d+\.$", line))
    return commands


def traits_of(recording: Recording) -> frozenset[Hashable]:
    """Coarse facts about each command: its form, what follows it, what it answers, and how it turns out."""
    commands = {usage.split()[0]: form for usage, form in commands_of(recording.opening).items()}
    traits: set[Hashable] = {*Counter(commands.values()).items()}
    solver_used, all_used = _by_verb(recording.solved), _by_verb([*recording.solved, *recording.wandered])
    for steps in recording.solved:
        forms = [commands.get(_verb(step)) for step in steps[1:]]
        traits.update(("then", *pair) for pair in pairwise(forms))
    for verb, steps in all_used.items():
        form = commands.get(verb)
        traits.update((form, step.outcome) for step in steps)
        traits.add((form, "share", round(3 * len(solver_used[verb]) / max(1, sum(map(len, solver_used.values()))))))
        if answers := [_news(step) for step in steps if step.outcome == "played"]:
            numbers = [sum(word.isdigit() for word in answer) for answer in answers]
            traits.add((form, "numbers", min(round(median(numbers)), 3)))
            traits.add((form, "answers", min(round(log2(len(set(answers)))), 4)))
            traits.add((form, "lengths", min(len(set(map(len, answers))), 3)))
            traits.add((form, "lines", min(round(median(answer.count("\n") for answer in answers)), 2)))
    return frozenset(traits)


def play_of(recording: Recording) -> str:
    """A digest that two share if their episodes differ in words alone. It is empty if there are no episodes."""
    if not recording.wandered:
        return ""
    # Where no commands are listed, the moves are guesses, which unlike environments may well refuse alike.
    if not commands_of(recording.opening):
        return answers_of(recording)
    return digest(map(_without_words, (*recording.solved, *recording.wandered)))


def answers_of(recording: Recording) -> str:
    """A digest of the episodes word for word, less the rules."""
    return digest((_instance(steps), steps[1:]) for steps in (*recording.solved, *recording.wandered))


def _without_words(steps: list[Step]) -> list[object]:
    """Words and sentences are numbered as they appear, so that an answer that says something new still shows."""
    words: dict[str, int] = {}
    sentences: dict[tuple[str, ...], int] = {}
    blanked: list[object] = [sorted(_NUMBER.findall(_instance(steps)))]
    for step in steps[1:]:
        move = [word if word.isdigit() else words.setdefault(word, len(words)) for word in step.move.split()]
        sentence = sentences.setdefault(_wording(step), len(sentences))
        blanked.append((move, sentence, sorted(_NUMBER.findall(step.answer)), step.reward, step.outcome))
    return blanked


def _wording(step: Step) -> tuple[str, ...]:
    """An answer with the move's arguments named by their places, and without other numbers or their plurals."""
    places = {word: f"#{place}" for place, word in enumerate(step.move.split()[1:])}
    words = (places.get(word, word) for word in _words(step))
    return tuple(word.removesuffix("s") or word for word in words if not word.isdigit())


def _instance(steps: list[Step]) -> str:
    return _HELP.split(steps[0].answer)[-1]


def _news(step: Step) -> tuple[str, ...]:
    """An answer less whatever repeats the move's arguments."""
    repeated = set(step.move.split()[1:])
    return tuple(word for word in _words(step) if word not in repeated)


def _words(step: Step) -> list[str]:
    """An answer's words and signs, less the budget. The article "a" cannot be told from the label, so both go."""
    return [word for word in _TOKEN.findall(_BUDGET.sub("", step.answer)) if word != "a"]


def _verb(step: Step) -> str:
    return "".join(step.move.split()[:1])


def _by_verb(episodes: list[list[Step]]) -> dict[str, list[Step]]:
    used = defaultdict(list)
    for steps in episodes:
        for step in steps[1:]:
            used[_verb(step)].append(step)
    return used
