"""Pursuit: block with one hound and drive with the other, against a fox that plays perfectly.

The game on each map is solved backwards. The start is one from which capture can be forced, and the budget is exactly
the moves that this takes against the best escapes, however the fox breaks its ties. A start is kept only if players
who judge one move at a time, by distance or by the room left to the fox, have little chance from it. That alone would
reward backing off, so it is drawn beforehand whether the first move must approach the fox. At the upper levels, a
player who also weighs the fox's reply must go wrong several times on the way.
"""

import re
from collections.abc import Callable, Generator
from functools import cache, lru_cache, reduce
from itertools import combinations_with_replacement, pairwise
from operator import and_
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed, numbers_in, steps_from

Paths = tuple[tuple[int, ...], ...]  # the neighbours of each place
Hounds = tuple[int, int]
NEVER = 999
HABITS = ("close in", "chase", "trail", "hem in", "close and hem in")


def hound_moves(paths: Paths, hounds: Hounds) -> list[Hounds]:
    """Where the hounds can stand after one turn. Waiting comes last."""
    a, b = hounds
    return [(place, b) for place in paths[a]] + [(a, place) for place in paths[b]] + [hounds]


def fox_moves(paths: Paths, hounds: Hounds, fox: int) -> list[int]:
    return [place for place in (fox, *paths[fox]) if place not in hounds]


@lru_cache(maxsize=64)
def refuges(paths: Paths) -> dict[Hounds, tuple[int, ...]]:
    """For each sorted pair of hounds, the places where the fox outlasts 0, 1, 2... moves, with a bit per place."""
    low, high = [0], [0]  # the places within a step of any set of the first nine places, and of the others
    for place, others in enumerate(paths):
        table, near = (low if place < 9 else high), sum(1 << other for other in (place, *others))
        table.extend([members | near for members in table])
    pairs = [(a, b) for a, b in combinations_with_replacement(range(len(paths)), 2)]
    numbers = {order: number for number, (a, b) in enumerate(pairs) for order in ((a, b), (b, a))}
    options = [[numbers[after] for after in hound_moves(paths, pair)] for pair in pairs]
    rounds = [[((1 << len(paths)) - 1) & ~(1 << a | 1 << b) for a, b in pairs]]
    while True:
        escapes = [free & (low[safe & 511] | high[safe >> 9]) for free, safe in zip(rounds[0], rounds[-1], strict=True)]
        lasting = [reduce(and_, [escapes[number] for number in choices]) for choices in options]
        if lasting == rounds[-1]:
            return dict(zip(pairs, zip(*rounds, strict=True), strict=True))
        rounds.append(lasting)


@lru_cache(maxsize=512)
def capture_times(paths: Paths, hounds: Hounds) -> list[int]:
    """For each place of the fox, the moves that a capture takes with best play, when it is the hounds' turn."""
    times, before = [NEVER] * len(paths), (1 << len(paths)) - 1
    for moves, safe in enumerate(refuges(paths)[min(hounds), max(hounds)]):
        caught, before = before & ~safe, safe
        while caught:
            place = caught.bit_length() - 1
            times[place], caught = moves, caught ^ 1 << place
    return times


def capture_time(paths: Paths, hounds: Hounds, fox: int) -> int:
    return capture_times(paths, hounds)[fox]


def moves_left(paths: Paths, hounds: Hounds, fox: int) -> dict[Hounds, int]:
    """For each move of the hounds, the moves that a capture still takes after it."""
    return {
        after: 0 if fox in after else max(capture_time(paths, after, place) for place in fox_moves(paths, after, fox))
        for after in hound_moves(paths, hounds)
    }


def best_move(paths: Paths, hounds: Hounds, fox: int) -> Hounds:
    times = moves_left(paths, hounds, fox)
    return min(times, key=times.__getitem__)


@lru_cache(maxsize=4)
def distances(paths: Paths) -> list[dict[int, int]]:
    return [steps_from([place], paths.__getitem__) for place in range(len(paths))]


def room_after_reply(paths: Paths, hounds: Hounds, fox: int) -> int:
    """The most that the fox can keep by one safe step: the places that it reaches first, and how remote they are."""
    steps = distances(paths)
    a, b = steps[hounds[0]], steps[hounds[1]]
    lands = [
        [a[place] + b[place] for place, away in steps[step].items() if a[place] > away < b[place]]
        for step in fox_moves(paths, hounds, fox)
        if a[step] > 1 < b[step]
    ]
    return max((2 * len(land) + max(land) for land in lands), default=0)


def habitual_moves(paths: Paths, hounds: Hounds, fox: int, habit: str) -> list[Hounds]:
    """The moves that a rule of thumb likes best. None of them weighs the fox's reply."""
    steps = distances(paths)
    from_fox = steps[fox]

    def rank(after: Hounds) -> tuple[int, ...]:
        near, far = from_fox[after[0]], from_fox[after[1]]
        if near > far:
            near, far = far, near
        if habit in ("close in", "chase", "trail"):
            return near + far, near if habit == "chase" else far if habit == "trail" else 0
        a, b = steps[after[0]], steps[after[1]]
        room = sum(a[place] > away < b[place] for place, away in from_fox.items())
        return (room, near + far, far) if habit == "hem in" else (near + far, room, far)

    ranks = {after: rank(after) for after in hound_moves(paths, hounds)[:-1]}
    best = min(ranks.values())
    return [after for after in ranks if ranks[after] == best]


class Pursuit(Task):
    """Catch a fox with two hounds, a and b, on a map of places joined by two-way paths. In each turn you move one
    hound along one path, or wait. The hounds may share a place. The fox then stays or runs along one path to a place
    with no hound, always choosing what delays its capture longest. You win by moving a hound onto the fox, and lose if
    the budget or your turns run out first.
    """

    revision = 2
    levels = Levels(
        places=(9, 9, 9, 10, 11, 12, 14, 16, 20, 24),
        loops=(2, 2, 3, 3, 3, 3, 4, 5, 6, 7),
        fewest_moves=(4, 5, 5, 5, 6, 6, 7, 8, 10, 12),
        habits=(3, 3, 3, 3, 3, 3, 3, 5, 5, 5),  # how many of HABITS a start is tried against
        luck=(8, 8, 8, 8, 6, 6, 1, 1, 1, 1),  # the percentage of its games that each may win
        traps=(0, 0, 0, 0, 0, 0, 1, 1, 2, 3),  # turns at which looking one reply ahead misleads
        turns=(8, 18),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.places = range(level.places)
        self.preference = rng.sample(self.places, level.places)
        approaches = rng.random() < 2 / 3
        while True:
            self.paths = self.random_map(rng)
            starts: list[tuple[Hounds, int]] = []
            for hounds, safe in refuges(self.paths).items():
                fitting = (
                    safe[: level.fewest_moves][-1]
                    & ~safe[: level.fewest_moves + (2 if level.fewest_moves < 5 else 3)][-1]
                )
                starts += [(hounds, fox) for fox in self.places if fitting >> fox & 1]
            chances = [self.chances(habit) for habit in HABITS[: level.habits]]
            for hounds, fox in rng.sample(starts, min(len(starts), 30)):
                self.hounds, self.fox = hounds, fox
                self.budget = self.starting_time = capture_time(self.paths, hounds, fox)
                if (
                    (not approaches or self.must_approach())
                    and all(100 * chance(hounds, fox, self.budget) <= level.luck for chance in chances)
                    and (not level.traps or self.traps() >= level.traps)
                ):
                    return

    def random_map(self, rng: Random) -> Paths:
        """A ring of at least four places, detours between the places so far, and up to two dead ends."""
        lengths = [4] + [1] * (self.level.loops - 1)
        for _ in range(self.level.places - sum(lengths) - rng.randint(0, 2)):
            lengths[rng.randrange(len(lengths))] += 1
        unused = rng.sample(self.places, self.level.places)
        joined: list[list[int]] = [[] for _ in unused]
        while unused:
            route = [unused.pop() for _ in range(lengths[0] if lengths else 1)]
            has_room = [place for place, others in enumerate(joined) if 0 < len(others) < 4]
            ends = rng.sample(has_room, 2 if lengths else 1) if has_room else [route[-1]]
            for here, there in pairwise([ends[0], *route, *ends[1:]]):
                joined[here].append(there)
                joined[there].append(here)
            lengths = lengths[1:]
        return tuple(tuple(sorted(others)) for others in joined)

    def chances(self, habit: str) -> Callable[[Hounds, int, int], float]:
        """From a position and a budget on this map, how often a player wins who follows a habit.

        It catches the fox when it can, and leaves ties to luck.
        """

        @cache
        def sequels(hounds: Hounds, fox: int) -> list[tuple[Hounds, int]]:
            return [(after, self.escape(after, fox)) for after in habitual_moves(self.paths, hounds, fox, habit)]

        @cache
        def onward(hounds: Hounds, fox: int, budget: int) -> float:
            needed = capture_time(self.paths, hounds, fox)
            if needed > budget or needed == 1:
                return float(needed <= budget)
            options = sequels(hounds, fox)
            return sum(onward(after, place, budget - 1) for after, place in options) / len(options)

        return onward

    def must_approach(self) -> bool:
        """Whether some first move brings no hound nearer to the fox, and every such move loses."""
        steps, times = distances(self.paths)[self.fox], moves_left(self.paths, self.hounds, self.fox)
        away = sum(steps[place] for place in self.hounds)
        others = [left for (a, b), left in times.items() if steps[a] + steps[b] >= away]  # waiting is one of them
        return len(others) > 1 and min(others) >= self.starting_time

    def traps(self) -> int:
        """At how many turns of a shortest capture no move is sound that leaves the fox least room after its reply."""
        hounds, fox, count = self.hounds, self.fox, 0
        for left in range(self.starting_time - 1, 1, -1):
            times = moves_left(self.paths, hounds, fox)
            rooms = {after: room_after_reply(self.paths, after, fox) for after in times}
            hounds = min(times, key=lambda after: (times[after] > left, rooms[after]))
            count += rooms[hounds] > min(rooms.values())
            fox = self.escape(hounds, fox)
        return count

    def escape(self, hounds: Hounds, fox: int) -> int:
        options = sorted(fox_moves(self.paths, hounds, fox), key=self.preference.index)
        return max(options, key=capture_times(self.paths, hounds).__getitem__)

    def neighbours(self, place: int) -> str:
        return listed(self.paths[place], " ")

    def goal(self) -> str:
        lines = [f"{place}: {self.neighbours(place)}" for place in self.places]
        return "\n".join(["Each place, with its neighbours:", *lines])

    def opening(self) -> str:
        animals = zip(("Hound a", "Hound b", "The fox"), (*self.hounds, self.fox), strict=True)
        return " ".join(f"{animal} is at {place} (next to {self.neighbours(place)})." for animal, place in animals)

    @command("move {hound} {place}", cost=1, place="places")
    def move(self, hound: Literal["a", "b"], place: int) -> Outcome:
        """Move hound a or b to a neighbouring place."""
        a, b = self.hounds
        here = a if hound == "a" else b
        if place not in self.paths[here]:
            return Outcome.refused(f"From {here}, hound {hound} can move only to one of: {self.neighbours(here)}.")
        self.hounds = (place, b) if hound == "a" else (a, place)
        return Outcome.won(f"Hound {hound} catches the fox. You win.") if place == self.fox else self.fox_turn()

    @command("wait", cost=1)
    def wait(self) -> Outcome:
        """Leave both hounds where they are. The fox takes its turn."""
        return self.fox_turn()

    def fox_turn(self) -> Outcome:
        before, self.fox = self.fox, self.escape(self.hounds, self.fox)
        text = "The fox stays." if self.fox == before else f"The fox runs to {self.fox}."
        progress = max(0.0, 1 - capture_time(self.paths, self.hounds, self.fox) / self.starting_time)
        if self.budget == 1:
            return Outcome.lost(f"{text} That was your last move. You lose.", progress)
        return Outcome(f"{text} {self.opening()}", progress)


def solve(opening: str) -> Generator[str, str, None]:
    paths = tuple(tuple(numbers_in(line)) for line in re.findall(r"^\d+: ([\d ]+)", opening, re.MULTILINE))
    view = opening
    while True:
        a, b, fox = map(int, re.findall(r"is at (\d+) \(", view)[:3])
        new_a, new_b = best_move(paths, (a, b), fox)
        view = yield (f"move a {new_a}" if new_a != a else f"move b {new_b}" if new_b != b else "wait")
