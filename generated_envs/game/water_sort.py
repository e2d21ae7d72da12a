"""WaterSort: dig out hidden layers with little working room, and plan again after each discovery.

Every instance can be won: the generator plays each deal with the solver's own deterministic policy, which sees only
what the agent sees. It keeps a deal only if that wins, and if those pours, a margin and the restarts fit the turns.
At the high levels it also drops the deals that greedy play sorts, and hides fewer layers, so that lookahead can tell
which pours lead to a dead end.
"""

import re
from collections.abc import Generator
from functools import lru_cache
from itertools import groupby
from math import ceil
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import find_plan

Tubes = tuple[str, ...]  # each tube from bottom to top, with a colour's initial or a ? for each layer
COLOURS = ("red", "blue", "green", "yellow", "pink", "white", "orange", "cyan", "lime")
NAMES = {name[0]: name for name in (*COLOURS, "?")}
SPARE_TUBES = 2


@lru_cache(maxsize=4096)
def top_run(tube: str) -> int:
    return len(tube) - len(tube.rstrip(tube[-1]))


@lru_cache(maxsize=4096)
def count_runs(tube: str) -> int:
    return len(list(groupby(tube)))


def is_sorted(tubes: Tubes, height: int) -> bool:
    return all(tube == tube[:1] * height for tube in tubes)


def legal_pours(tubes: Tubes, height: int) -> list[tuple[int, int]]:
    """Pairs of a source and a target, counted from 0."""
    with_room = [(target, tube[-1:]) for target, tube in enumerate(tubes) if len(tube) < height]
    tops = [(source, tube[-1]) for source, tube in enumerate(tubes) if tube]
    return [(source, target) for source, top in tops for target, base in with_room if source != target and base in top]


def poured(tubes: Tubes, source: int, target: int, height: int) -> Tubes:
    giver, taker, after = tubes[source], tubes[target], list(tubes)
    amount = min(top_run(giver), height - len(taker))
    after[source], after[target] = giver[:-amount], taker + giver[-amount:]
    return tuple(after)


def useful_pours(tubes: Tubes, height: int) -> list[tuple[int, int]]:
    """The pours that move a whole run, other than those that only swap two tubes. Merges come first."""
    takers: dict[str, list[int]] = {}
    for target, tube in enumerate(tubes):
        if len(tube) < height:
            takers.setdefault(tube[-1:], []).append(target)
    merges = [
        (source, target)
        for source, tube in enumerate(tubes)
        if tube
        for target in takers.get(tube[-1], ())
        if source != target and len(tubes[target]) + top_run(tube) <= height
    ]
    empty = takers.get("", [])[:1]
    return merges + [(source, target) for target in empty for source, tube in enumerate(tubes) if count_runs(tube) > 1]


def greed_wins(tubes: Tubes, height: int, rng: Random) -> bool:
    """Whether one try without lookahead sorts the tubes. It merges first, and weighs three habits by chance."""
    purity, company, depth = (rng.uniform(0, 4) for _ in range(3))
    while pours := useful_pours(tubes, height):
        tops = [tube[-1:] for tube in tubes]
        costs = [
            100 * (not tubes[target])
            + purity * (count_runs(tubes[target]) > 1)
            - company * tops.count(tops[source])
            + depth * count_runs(tubes[source])
            + rng.random()
            for source, target in pours
        ]
        tubes = poured(tubes, *pours[costs.index(min(costs))], height)
    return is_sorted(tubes, height)


def next_pours(view: Tubes, height: int) -> list[tuple[int, int]]:
    """Pours that uncover a ? or sort the tubes, or none if a short search finds no way."""

    def moves(tubes: Tubes) -> list[tuple[tuple[str, str], Tubes]]:
        # A move names its tubes by their contents, so that the search can ignore their order.
        return [
            ((tubes[source], tubes[target]), tuple(sorted(poured(tubes, source, target, height))))
            for source, target in useful_pours(tubes, height)
        ]

    def is_goal(tubes: Tubes) -> bool:
        return any(tube.endswith("?") for tube in tubes) or is_sorted(tubes, height)

    def disorder(tubes: Tubes) -> int:
        return 3 * sum(map(count_runs, tubes)) - tubes.count("")

    pours = []
    for giver, taker in find_plan(tuple(sorted(view)), moves, is_goal, disorder, most_states=400) or []:
        source = view.index(giver)
        target = next(index for index, tube in enumerate(view) if tube == taker and index != source)
        view = poured(view, source, target, height)
        pours.append((source, target))
    return pours


class WaterSort(Task):
    """Pour until every tube is either empty or full of one colour. Each colour fills exactly one tube. A pour moves
    the top run of one colour, as much of it as fits, into another tube that is empty or has room and the same colour
    on top.

    A layer shown as ? is hidden until it has been on top. No two touching layers start with the same colour. You lose
    when the budget or the turns run out with the tubes unsorted.
    """

    revision = 2
    # Each level has its own pair of colours and height, ordered by the merges needed: colours * (height - 1).
    levels = Levels(
        colours=(3, 4, 3, 5, 4, 5, 6, 7, 8, 9),
        height=(3, 3, 4, 3, 4, 4, 5, 5, 5, 6),
        hidden=(2, 2, 3, 2, 3, 3, 2, 2, 1, 1),  # layers at the bottom of each tube
        greedy_tries=(0, 0, 0, 0, 0, 0, 1, 2, 4, 8),
        margin_percent=(60, 10),
        turns=(20, 26, 28, 34, 38, 48, 60, 72, 85, 100),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.tube_numbers = range(1, level.colours + SPARE_TUBES + 1)
        self.colours = rng.sample([initial for initial in NAMES if initial != "?"], level.colours)
        while True:
            self.start = self.deal(rng)
            if any(greed_wins(self.start, level.height, rng) for _ in range(level.greedy_tries)):
                continue
            self.cover()
            if (effort := self.rehearse()) is not None:
                pours, restarts = effort
                self.budget = ceil(max(pours, level.colours * level.height) * (100 + level.margin_percent) / 100)
                if self.budget + restarts <= level.turns:
                    break
        self.cover()

    def deal(self, rng: Random) -> Tubes:
        height = self.level.height
        while True:
            layers, tubes = self.colours * height, []
            for _ in self.colours:
                tube = ""
                while len(tube) < height and (choices := [layer for layer in layers if layer != tube[-1:]]):
                    tube += rng.choice(choices)
                    layers.remove(tube[-1])
                tubes.append(tube)
            if not layers:
                return tuple(rng.sample(tubes + [""] * SPARE_TUBES, len(tubes) + SPARE_TUBES))

    def cover(self) -> None:
        """Set up the deal with its lowest layers hidden. Those never move, so a count per tube describes them."""
        self.tubes = self.start
        self.unseen = [len(tube[: self.level.hidden]) for tube in self.start]

    def rehearse(self) -> tuple[int, int] | None:
        """Play as the solver will. Return its pours and restarts, or None if it gets stuck."""
        pours = restarts = 0
        while not is_sorted(self.tubes, self.level.height):
            plan = next_pours(self.masked(), self.level.height)
            pours += len(plan)
            if pours > self.level.turns or (not plan and self.tubes == self.start):
                return None
            if not plan:
                self.tubes, restarts = self.start, restarts + 1
            for source, target in plan:
                self.transfer(source, target)
        return pours, restarts

    def masked(self) -> Tubes:
        return tuple("?" * unseen + tube[unseen:] for tube, unseen in zip(self.tubes, self.unseen, strict=True))

    def transfer(self, source: int, target: int) -> None:
        self.tubes = poured(self.tubes, source, target, self.level.height)
        self.unseen[source] = min(self.unseen[source], len(self.tubes[source][:-1]))

    def goal(self) -> str:
        names = sorted(NAMES[initial] for initial in self.colours)
        return f"A tube holds {self.level.height} layers. Colours: {', '.join(names)}."

    def opening(self) -> str:
        contents = [" ".join(NAMES[layer] for layer in tube) or "empty" for tube in self.masked()]
        return "Tubes, from bottom to top:" + "".join(f"\n{number}: {text}" for number, text in enumerate(contents, 1))

    @command("pour {source} {target}", cost=1, source="tube_numbers", target="tube_numbers")
    def pour(self, source: int, target: int) -> Outcome:
        """Pour from one tube into another, both given by number."""
        legal = [(giver + 1, taker + 1) for giver, taker in legal_pours(self.tubes, self.level.height)]
        if (source, target) not in legal:
            options = ", ".join(f"pour {giver} {taker}" for giver, taker in legal) or "none, so restart"
            return Outcome.refused(f"That pour is not possible. Legal pours: {options}.")
        before = self.tubes[source - 1]
        self.transfer(source - 1, target - 1)
        moved = f"Moved {len(before) - len(self.tubes[source - 1])} {NAMES[before[-1]]} from {source} to {target}."
        if is_sorted(self.tubes, self.level.height):
            return Outcome.won(f"{moved} The tubes are sorted. You win.")
        at_start, now = sum(map(count_runs, self.start)), sum(map(count_runs, self.tubes))
        progress = (at_start - now) / (at_start - len(self.colours))
        if self.budget == 1:
            return Outcome.lost(f"{moved} That was your last pour. You lose.", progress)
        return Outcome(f"{moved}\n{self.opening()}", progress)

    @command("restart")
    def restart(self) -> Outcome:
        """Put all layers back, if any have moved. Those you have seen stay visible. Nothing is refunded."""
        if self.tubes == self.start:
            return Outcome.refused("The tubes are already as they started. Make a pour.")
        self.tubes = self.start
        return Outcome(f"The layers are back.\n{self.opening()}")


def solve(opening: str) -> Generator[str, str, None]:
    height, reply = int(re.findall(r"holds (\d+) layers", opening)[0]), opening
    while True:
        lines = re.findall(r"^\d+: ([a-z? ]+)", reply, re.MULTILINE)
        view = tuple("".join(word[0] for word in line.split() if word != "empty") for line in lines)
        for move in [f"pour {source + 1} {target + 1}" for source, target in next_pours(view, height)] or ["restart"]:
            reply = yield move
