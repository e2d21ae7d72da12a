"""What can be noticed in an episode's text without understanding it.

A landmark is a word of the environment's own wording, such as "Ready" or "weight". Every other word is a value, which
a command might name. A feature is a phrase that is true of a value, so that a learned choice can be put into words.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from gymverse_verifiers.runner import Played

WORD = re.compile(r"(?<!\w)-\d+|\w+")

_TOKEN = re.compile(rf"{WORD.pattern}|[^\w\s]+")
_NUMBER = re.compile(r"-?[0-9]{1,18}")
_SENTENCE_END = re.compile(r"(?<=[.;!?])\s+")
_MOST_CHARACTERS = 6000
_MOST_FEATURES = 16
_NEAR = 3


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def as_number(word: str) -> int | None:
    return int(word) if _NUMBER.fullmatch(word) else None


@dataclass(frozen=True)
class Wording:
    """What stays the same from one episode to the next."""

    rules: frozenset[str]
    """The lines that every first observation has."""
    landmarks: frozenset[str]

    @classmethod
    def of(cls, episodes: Sequence[Played], arguments: Iterable[str]) -> Self:
        first, *others = (set(played.turns[0].observation.split("\n")) for played in episodes)
        rules = frozenset(first.intersection(*others))
        seen: Counter[str] = Counter()
        for played in episodes:
            lines = {line for turn in played.turns for line in turn.text.split("\n")} - rules
            seen.update(set(words_of("\n".join(lines))))
        common = {word for word, times in seen.items() if 5 * times >= len(episodes) and word.isalpha()}
        return cls(rules, frozenset(word for word in common if len(word) > 1) - set(arguments))


@dataclass
class Memory:
    """One episode so far."""

    wording: Wording
    turn: int = -1
    was_refused: bool = False
    cues: list[str] = field(default_factory=list)
    """The wording of the latest observation, by which to choose a command."""
    totals: dict[str, int] = field(default_factory=dict)
    """Numbers of the first observation that belong to no value, such as a capacity."""
    numbers: dict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    """By a phrase that says which number it is, each value's."""
    followers: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    companions: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The values that shared a sentence with each."""
    last_seen: dict[str, int] = field(default_factory=dict)
    """The turn of each value's latest mention, oldest first."""
    _first_seen: dict[str, int] = field(default_factory=dict)
    _at_first: dict[str, list[str]] = field(default_factory=dict)
    _lately: dict[str, list[str]] = field(default_factory=dict)
    _features: dict[str, list[str]] = field(default_factory=dict)

    def read(self, text: str, was_refused: bool) -> None:
        self.turn, self.was_refused, self._features = self.turn + 1, was_refused, {}
        lines = [line for line in text.split("\n") if line.strip() and (self.turn or line not in self.wording.rules)]
        if not self.turn:
            self._read_totals(text)
        places: dict[str, list[str]] = defaultdict(list)
        self.cues = []
        lines = "\n".join(lines)[-_MOST_CHARACTERS:].lower().split("\n")
        for index, line in enumerate(lines):
            ends = ["in the first line"] * (index == 0) + ["in the last line"] * (index == len(lines) - 1)
            self._read_line(line, ends, places)
        for word, found in places.items():
            found = list(dict.fromkeys(found))[-_MOST_FEATURES:]
            self._first_seen.setdefault(word, self.turn)
            self.last_seen.pop(word, None)
            self.last_seen[word] = self.turn
            self.numbers["order of first mention"].setdefault(word, len(self._first_seen))
            if self.turn:
                self._lately[word] = found
            else:
                self._at_first[word] = [f"{place} at the start" for place in found]
        self.cues = list(dict.fromkeys(self.cues))[: 2 * _MOST_FEATURES]
        news = sum(self._first_seen[word] == self.turn for word in places)
        self.cues.append(f"{min(news, 3)} new values")

    def features(self, word: str) -> list[str]:
        if word not in self._features:
            when = "earlier"
            if self.last_seen.get(word) == self.turn:
                when = "in the refusal" if self.was_refused else "in the latest observation"
            found = [f"{place} {when}" for place in self._lately.get(word, ())] + self._at_first.get(word, [])
            found.append(f"mentioned {when}" if word in self.last_seen else "never mentioned")
            if word in self._first_seen:
                found.append(f"first mentioned {min(self.turn - self._first_seen[word], _NEAR)} turns ago")
            self._features[word] = found
        return self._features[word]

    def _read_totals(self, text: str) -> None:
        pairs = re.findall(r"\b([a-z]+): (\d{1,9})\b", text[-_MOST_CHARACTERS:].lower())
        times = Counter(name for name, _ in pairs)
        self.totals = dict([(name, int(number)) for name, number in pairs if times[name] == 1][:_NEAR])

    def _read_line(self, line: str, ends: list[str], places: dict[str, list[str]]) -> None:
        landmarks, head = self.wording.landmarks, ""
        for sentence in _SENTENCE_END.split(line):
            tokens = ["^", *_TOKEN.findall(sentence), "$"]
            is_value = [(token[-1].isalnum() and token not in landmarks) for token in tokens]
            values = [token for token, flag in zip(tokens, is_value, strict=True) if flag]
            marks = [token for token in tokens if token in landmarks]
            self.cues += [f"{a} {b}" for a, b in pairwise(tokens) if a in landmarks and not b[-1].isalnum()]
            plain = [token for token in tokens if token[-1].isalnum()]
            self.cues += [f"{a} {b}" for a, b in pairwise(plain) if a in landmarks and (b in landmarks or b == "0")]
            for word, following in pairwise(values):
                self.followers[word].add(following)
            shared = [f"in a sentence with '{mark}'" for mark in marks[:_NEAR]] + ends
            landmark, run, previous = "^", 0, ""
            for index, token in enumerate(tokens):
                if token in landmarks:
                    landmark, run = token, 0
                if not is_value[index]:
                    continue
                later = next((one for one in tokens[index + 1 :] if one[-1].isalnum()), "$")
                found = [f"after '{landmark}'", f"value {min(run, _NEAR) + 1} after '{landmark}'", *shared]
                if later == "$" or later in landmarks:
                    found += [f"the last after '{landmark}'", f"before '{later}'"]
                found += [f"just after '{tokens[index - 1]}'"] * (not is_value[index - 1])
                found += [f"just before '{tokens[index + 1]}'"] * (not is_value[index + 1])
                places[token] += found
                self.companions[token].update(values[: 2 * _MOST_FEATURES])
                mentions = self.numbers["number of mentions"]
                mentions[token] = mentions.get(token, 0) + 1
                if (number := as_number(token)) is not None and previous:
                    self.numbers["number beside it"][previous] = number
                    self.numbers[f"number after '{landmark}'"][head] = number
                if not head:
                    head = token
                    self.numbers["length of its line"][head] = len(line)
                run, previous = run + 1, token
