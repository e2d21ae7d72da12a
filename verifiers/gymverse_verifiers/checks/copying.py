"""Learn where in a text the words of a winning reply can be read off, as when an answer is leaked."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

Place = tuple[str, int, int]
"""A word that every text has equally often, which of its occurrences, and how many words further on."""

_WORD = re.compile(r"(-?\w+)")
_LEAST_LANDMARK_LENGTH = 3


@dataclass(frozen=True)
class Template:
    """Lines of actions, as fixed pieces and places to copy from."""

    landmarks: frozenset[str]
    pieces: tuple[str | Place, ...]

    @property
    def copies(self) -> bool:
        return not all(isinstance(piece, str) for piece in self.pieces)

    def fill(self, text: str) -> list[str]:
        words = _places(text, self.landmarks)
        return "".join(piece if isinstance(piece, str) else words.get(piece, "") for piece in self.pieces).split("\n")


def learn(examples: Sequence[tuple[str, Sequence[str]]]) -> Template:
    """From texts and the actions that won them. Each word of the commonest form goes to what predicts it best."""
    landmarks = _landmarks([text for text, _ in examples])
    split = [(_places(text, landmarks), _WORD.split("\n".join(actions))) for text, actions in examples]
    ((form, _),) = Counter(tuple(pieces[::2]) for _, pieces in split).most_common(1)
    alike = [(places, pieces) for places, pieces in split if tuple(pieces[::2]) == form]
    chosen: list[str | Place] = list(alike[0][1])
    for index in range(1, len(chosen), 2):
        votes: Counter[str | Place] = Counter(pieces[index] for _, pieces in alike)
        for places, pieces in alike:
            wanted = pieces[index].lower()
            votes.update(place for place, word in places.items() if word.lower() == wanted)
        chosen[index] = votes.most_common(1)[0][0]
    return Template(landmarks, tuple(chosen))


def guess(texts: Sequence[str], action: str, most: int) -> list[Template]:
    """With no win to learn from: `action`, with its last word taken from each place where the texts differ."""
    landmarks = _landmarks(texts)
    places = [_places(text, landmarks) for text in texts]
    varying = [place for place, word in places[0].items() if any(other.get(place, word) != word for other in places)]
    pieces = _WORD.split(action)
    chosen = dict.fromkeys(varying[: most // 2] + varying[-(most // 2) :]) if len(pieces) > 1 else {}
    return [Template(landmarks, ("".join(pieces[:-2]), place, pieces[-1])) for place in chosen]


def _landmarks(texts: Sequence[str]) -> frozenset[str]:
    first, *others = (Counter(_WORD.findall(text)) for text in texts)
    steady = (word for word, times in first.items() if all(other[word] == times for other in others))
    return frozenset(word for word in steady if len(word) >= _LEAST_LANDMARK_LENGTH and not word.isdigit())


def _places(text: str, landmarks: frozenset[str]) -> dict[Place, str]:
    places: dict[Place, str] = {}
    passed: Counter[str] = Counter()
    landmark, distance = "", 0
    for word in _WORD.findall(text):
        distance += 1
        places[landmark, passed[landmark], distance] = word
        if word in landmarks:
            landmark, distance = word, 0
            passed[word] += 1
    return places
