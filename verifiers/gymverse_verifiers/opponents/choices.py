"""Spell a command one word at a time, as a series of choices among words that have surface features."""

import re
from collections import Counter, defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass

from gymverse_verifiers.opponents.surface import WORD, Memory, Wording, as_number, words_of
from gymverse_verifiers.runner import Played, Turn

END = ""

_MOST_VERBS = 16
_MOST_WORDS = 30
_MOST_OPTIONS = 32
_LAST_SLOT = 3

Slot = tuple[str, int]
"""A command's first word, and the place of a word in it. Place 0 is the choice of the command itself."""


@dataclass(frozen=True, slots=True)
class Option:
    word: str
    slot: Slot
    features: list[str]


class Grammar:
    """The forms of commands, learned from episodes."""

    def __init__(self, wins: Sequence[Played], others: Sequence[Played]) -> None:
        accepted = [
            (number, action)
            for number, played in enumerate([*wins, *others])
            for action, turn in zip(played.actions, played.turns[1:], strict=False)
            if turn.valid is not False and words_of(action)
        ]
        firsts = {words_of(action)[0] for _, action in accepted}
        self._has_verbs = len(firsts) <= _MOST_VERBS and not any(map(str.isdigit, firsts))
        self.lengths: dict[str, set[int]] = {}
        self.shapes: dict[Slot, set[str]] = defaultdict(set)
        self._glue: dict[Slot, str] = {}
        self._spellings: dict[str, str] = {}
        users: dict[Slot, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        verbs_that_win = {self.split(action)[0] for played in wins for action in played.actions if words_of(action)}
        for number, action in accepted:
            verb, *words = self.split(action)
            if number >= len(wins) and verb in verbs_that_win:
                continue
            self.lengths.setdefault(verb, set()).add(len(words))
            *glue, closing = WORD.split(action)
            for place, text in enumerate(glue, 0 if self._has_verbs else 1):
                self._glue.setdefault((verb, place), text)
            self._glue.setdefault((verb, -1), closing)
            self._spellings |= {word.lower(): word for word in WORD.findall(action)}
            for place, word in enumerate(words, 1):
                self.shapes[slot_of(verb, place)].add(shape_of(word))
                users[slot_of(verb, place)][word].add(number)
        self.usual = {slot: _commonest(words) for slot, words in users.items()}
        """The words that many episodes have in a slot, which need not be read anywhere."""
        arguments = (word for played in wins or others for one in played.actions for word in self.split(one)[1:])
        self.wording = Wording.of([*wins, *others], arguments)

    def split(self, action: str) -> list[str]:
        words = words_of(action)
        return words if self._has_verbs and words else ["say", *words]

    def spell(self, words: Sequence[str]) -> str:
        pieces = [
            self._glue.get((words[0], place), " ") + self._spellings.get(word, word) for place, word in enumerate(words)
        ]
        return "".join(pieces[not self._has_verbs :]) + self._glue.get((words[0], -1), "")


class Speller:
    """One episode's choices."""

    def __init__(self, grammar: Grammar, opening: Turn) -> None:
        self._grammar, self._memory = grammar, Memory(grammar.wording)
        self._previous: list[str] = ["nothing"]
        self._accepted: dict[str, list[str]] = defaultdict(list)
        """By value, the commands that have named it."""
        self._times: Counter[str] = Counter()
        self._said: set[tuple[str, ...]] = set()
        self._refused: set[tuple[str, ...]] = set()
        """Commands and their beginnings, since the last one that was accepted."""
        self._see(opening)

    def take(self, action: str, answer: Turn) -> None:
        self._previous = verb, *words = self._grammar.split(action)
        beginnings = {tuple(self._previous[:length]) for length in range(1, len(self._previous) + 1)}
        if answer.valid is False:
            self._refused |= beginnings
        else:
            self._refused, self._said = set(), self._said | beginnings
            self._times[verb] += 1
            for word in words:
                self._accepted[word] += [verb] * (verb not in self._accepted[word])
        self._see(answer)

    def choices(self) -> Generator[list[Option], str, str]:
        """Yields the options for each word, is sent the word that was chosen, and returns the command."""
        listed = list(self._listed)
        verbs = list(dict.fromkeys(words[0] for words in listed)) or list(self._grammar.lengths)
        chosen = [(yield [Option(verb, (verb, 0), self._verb_features(verb)) for verb in verbs])]
        while len(chosen) <= _MOST_WORDS:
            listed = [words for words in listed if words[len(chosen) - 1 : len(chosen)] == (chosen[-1],)]
            allowed = [(*words, END)[len(chosen)] for words in listed] or self._plausible(chosen)
            if (allowed := list(dict.fromkeys(allowed))) == [END]:
                break
            if (word := (yield self._options(chosen, allowed))) == END:
                break
            chosen.append(word)
        return self._listed.get(tuple(chosen)) or self._grammar.spell(chosen)

    def _see(self, turn: Turn) -> None:
        self._memory.read(turn.text, turn.valid is False)
        self._listed = {tuple(self._grammar.split(action)): action for action in turn.admissible}

    def _verb_features(self, verb: str) -> list[str]:
        outcome = "refused" if self._memory.was_refused else "accepted"
        features = [f"after {self._previous[0]} was {outcome}", f"used {min(self._times[verb], 12)} times", "always"]
        return features + ["just refused"] * ((verb,) in self._refused) + self._memory.cues

    def _plausible(self, chosen: list[str]) -> list[str]:
        lengths, slot = self._grammar.lengths.get(chosen[0], {0}), slot_of(chosen[0], len(chosen))
        if len(lengths) == 1 and len(chosen) > max(lengths):
            return [END]
        shapes = self._grammar.shapes.get(slot, ())
        read = [word for word in self._memory.last_seen if shape_of(word) in shapes][-_MOST_OPTIONS:]
        may_end = len(lengths) > 1 and len(chosen) > min(lengths)
        return [*read, *self._grammar.usual.get(slot, ()), *[END] * may_end] or [END]

    def _options(self, chosen: list[str], allowed: list[str]) -> list[Option]:
        memory, verb, slot = self._memory, chosen[0], slot_of(chosen[0], len(chosen))
        words = [word for word in allowed if word != END]
        features = {word: [*memory.features(word), *self._history(chosen, word)] for word in words}
        for word in self._grammar.usual.get(slot, ()):
            features.get(word, []).append(f"the word '{word}'")
        fresh = [word for word in words if word not in chosen[1:]]
        self._add_extremes(features, [word for word in fresh if (*chosen, word) not in self._said] or fresh)
        if END in allowed:
            features[END] = [f"the end, after {len(chosen) - 1} words", f"the end, with {min(len(fresh), 4)} left"]
            features[END] += [f"the end, after '{chosen[-1]}'"] * (chosen[-1] in self._grammar.usual.get(slot, ()))
        if len(self._grammar.lengths.get(verb, ())) > 1:
            self._add_totals(features, chosen[1:], fresh)
        return [Option(word, slot, found) for word, found in features.items()]

    def _history(self, chosen: list[str], word: str) -> list[str]:
        found = [f"named before in {verb}" for verb in self._accepted.get(word, ())] or ["not named before"]
        beginning = (*chosen, word)
        if beginning in self._refused:
            found.append("just refused")
        if beginning in self._said:
            found.append("as in an earlier command")
        if word in chosen[1:]:
            found.append("already in this command")
        if word in self._previous[1:]:
            found.append(f"word {self._previous.index(word, 1)} of the last command")
        for name, other in (("the word before", chosen[-1]), ("the last command's last word", self._previous[-1])):
            if word in self._memory.followers.get(other, ()):
                found.append(f"written right after {name}")
            if word in self._memory.companions.get(other, ()):
                found.append(f"in a sentence with {name}")
        return found

    def _add_extremes(self, features: dict[str, list[str]], words: list[str]) -> None:
        measures = {
            "place in the list": {word: place for place, word in enumerate(words)},
            "length": {word: len(word) for word in words},
            "value": {word: number for word in words if (number := as_number(word)) is not None},
            **self._memory.numbers,
        }
        for name, numbers in measures.items():
            if len(ranked := sorted({numbers[word] for word in words if word in numbers})) > 1:
                ranks = {ranked[-2]: "second greatest", ranked[0]: "least", ranked[-1]: "greatest"}
                for word in words:
                    if rank := ranks.get(numbers.get(word)):  # type: ignore[arg-type]
                        features[word].append(f"the {rank} {name}")

    def _add_totals(self, features: dict[str, list[str]], named: list[str], words: list[str]) -> None:
        """For a list: whether a word would take the sum of some number over a total."""
        columns = [item for item in self._memory.numbers.items() if item[0].startswith("number after")]
        for name, numbers in columns:
            so_far = sum(numbers.get(word, 0) for word in named)
            for total, most in self._memory.totals.items():
                over = [word for word in words if so_far + numbers.get(word, 0) > most]
                for word in over:
                    features[word].append(f"taking the sum of the {name} over the {total}")
                if END in features and len(over) == len(words):
                    features[END].append(f"the end, when any {name} would go over the {total}")


def slot_of(verb: str, place: int) -> Slot:
    return verb, min(place, _LAST_SLOT)


def shape_of(word: str) -> str:
    """Such as a9 for j12, a for a label of one or two letters, and aaa for a longer word."""
    return re.sub(r"-?\d+", "9", re.sub(r"[^\W\d]+", lambda run: "a" if len(run[0]) <= 2 else "aaa", word))


def _commonest(users: dict[str, set[int]]) -> list[str]:
    ranked = sorted(users, key=lambda word: -len(users[word]))[: _MOST_OPTIONS // 3]
    episodes = len(set().union(*users.values()))
    return [word for word in ranked if len(users[word]) >= max(2, episodes / 8)]
