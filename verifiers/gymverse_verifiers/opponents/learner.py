"""A linear policy over surface features. It imitates wins, and then improves by its own, as RL would."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from random import Random
from statistics import fmean

from gymverse_verifiers.opponents.choices import END, Grammar, Option, Slot, Speller
from gymverse_verifiers.runner import EpisodeRunner, Played
from gymverse_verifiers.verdicts import Reproduction

_IMITATION_RATE, _PRACTICE_RATE = 0.3, 0.25
_EPOCHS = 3
_MOST_IMITATED = 1000
_GROUP = 4
_HOPELESS_AFTER = 48
_BEST_PLAY = 0.2
"""The temperature at which it is measured. At 0 it would repeat a mistake for ever."""
_MOST_REFUSALS_IN_A_ROW = 5
_NEGLIGIBLE = 0.01

Decision = tuple[list[Option], int]
"""The options, and the place of the one that was taken."""


class Learner:
    def __init__(self, runner: EpisodeRunner, wins: Sequence[Played], others: Sequence[Played]) -> None:
        self._runner, self._grammar = runner, Grammar(wins, others)
        self._weights: dict[Slot, dict[str, float]] = defaultdict(dict)
        self._squares: dict[Slot, dict[str, float]] = defaultdict(dict)
        self._winning: dict[Slot, Counter[str]] = defaultdict(Counter)
        self._rng = Random(0)

    def imitate(self, wins: Sequence[Played]) -> None:
        decisions: list[Decision] = []
        for played in wins:
            if len(decisions) < _MOST_IMITATED:
                decisions += self._decisions_in(played)
        for _ in range(_EPOCHS):
            for decision in self._rng.sample(decisions, len(decisions)):
                self._update([(decision, 1.0)], _IMITATION_RATE)

    def practise(self, level: int, seeds: Iterator[int], steps: int) -> None:
        """Policy gradients, each from a group of episodes on one instance. It gives up if it never wins."""
        self._squares.clear()
        episodes = wins = 0
        while steps > 0 and (wins or episodes < _HOPELESS_AFTER):
            seed = next(seeds)
            group = [self._play(level, seed, self._rng, 1.0) for _ in range(_GROUP)]
            usual = fmean(played.won for played, _ in group)
            if 0 < usual < 1:
                taken = [(decision, played.won - usual) for played, decisions in group for decision in decisions]
                self._update(taken, _PRACTICE_RATE)
            steps -= sum(1 + len(played.actions) for played, _ in group)
            episodes, wins = episodes + _GROUP, wins + sum(played.won for played, _ in group)

    def play(self, level: int, seed: int) -> Played:
        played, decisions = self._play(level, seed, Random(seed), _BEST_PLAY)
        for options, place in decisions if played.won else ():
            taken = options[place]
            shared = set(taken.features).intersection(*(option.features for option in options))
            self._winning[taken.slot].update(feature for feature in taken.features if feature not in shared)
        return played

    def habits(self) -> str:
        """What counted most in the choices with which it won."""
        habits = []
        for (verb, place), times in sorted(self._winning.items()):
            weights = self._weights[verb, place]
            worth = {name: count * weights.get(name, 0.0) for name, count in times.items()}
            if place and (best := sorted(filter(lambda name: worth[name] > 0, worth), key=worth.__getitem__)[:-4:-1]):
                habits.append(f"as word {place} of {verb} it prefers what is {', or '.join(best)}")
        return "; ".join(habits) or "it picks each command by the wording of the last observation"

    def _play(self, level: int, seed: int, rng: Random, temperature: float) -> tuple[Played, list[Decision]]:
        played, decisions, refusals = self._runner.play(Reproduction(level, seed)), list[Decision](), 0
        if played.over:
            return played, decisions
        speller = Speller(self._grammar, played.turns[0])
        while len(played.actions) < played.limit and refusals < _MOST_REFUSALS_IN_A_ROW:
            choices = speller.choices()
            try:
                options = next(choices)
                while options:
                    (place,) = rng.choices(range(len(options)), self._chances(options, temperature))
                    decisions.append((options, place))
                    options = choices.send(options[place].word)
                break
            except StopIteration as spelled:
                action = spelled.value
            if self._runner.step(played, action).over:
                break
            speller.take(action, played.turns[-1])
            refusals = refusals + 1 if played.turns[-1].valid is False else 0
        return played, decisions

    def _decisions_in(self, played: Played) -> Iterator[Decision]:
        """A word that it could not have chosen, such as the result of a sum, teaches nothing."""
        speller = Speller(self._grammar, played.turns[0])
        for action, answer in zip(played.actions, played.turns[1:], strict=True):
            choices = speller.choices()
            with suppress(StopIteration):
                options = next(choices)
                for word in (*self._grammar.split(action), END):
                    if len(words := [option.word for option in options]) > 1 and word in words:
                        yield options, words.index(word)
                    options = choices.send(word)
            speller.take(action, answer)

    def _chances(self, options: Sequence[Option], temperature: float) -> list[float]:
        scores = [sum(map(self._weights[option.slot].get, option.features, repeat(0.0))) for option in options]
        highest = max(scores)
        odds = [math.exp((score - highest) / temperature) for score in scores]
        total = sum(odds)
        return [one / total for one in odds]

    def _update(self, taken: Sequence[tuple[Decision, float]], rate: float) -> None:
        """One step of Adagrad on the log-likelihood of decisions, each with its weight."""
        gradient: dict[Slot, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for (options, place), weight in taken:
            for index, chance in enumerate(self._chances(options, 1.0)):
                if abs(push := (index == place) - chance) > _NEGLIGIBLE:
                    row = gradient[options[index].slot]
                    for feature in options[index].features:
                        row[feature] += weight * push
        for slot, row in gradient.items():
            weights, squares = self._weights[slot], self._squares[slot]
            for feature, slope in row.items():
                squares[feature] = square = squares.get(feature, 0.5) + slope * slope
                weights[feature] = weights.get(feature, 0.0) + rate * slope / math.sqrt(square)
