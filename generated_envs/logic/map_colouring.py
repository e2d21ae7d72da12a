"""MapColouring: propagate constraints, and argue by contradiction, before making a move that cannot be undone.

The map is built in groups. Once the earlier groups are painted, the next is wholly in view, each of its regions has
at most two colours left, and only one choice of them fits. In such a two-choice problem, supposing a wrong colour
and following its consequences always leads to a clash, so every instance can be won without a guess.

A group is one region or a knot. A knot is a ring in which each region's colour forces the next, so that it has two
colourings, which mirror each other. One border across the ring, which closes no short cycle, rules out the wrong one.
Others rule out neither. No region of a knot can be painted until a colour is refuted, and a refutation spells out each
step to the clash, so neither a guess nor the shape of the map can stand in for the argument.
"""

import re
from collections.abc import Generator
from itertools import combinations
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels

COLOURS = ("red", "green", "blue")
Borders = dict[str, list[str]]
Options = dict[str, set[str]]


def join(borders: Borders, first: str, second: str) -> None:
    if second not in borders[first]:
        borders[first].append(second)
        borders[second].append(first)


class MapColouring(Task):
    """Paint every region red, green or blue, so that neighbours differ. A colour is left to a region unless a
    neighbour has it or you have refuted it there. Paint a region only when one colour is left to it: any other paint
    loses, even a lucky guess. If no region is down to one, refute a colour. A faulty refutation loses.

    A region's full list of neighbours comes into view once it, or one of them, is painted. What is in view always
    allows a next step.
    """

    revision = 2
    levels = Levels(
        blanks=(5, 6, 10, 14, 21, 24, 32, 36, 40, 48),
        knot=(5, 5, 5, 7, 7, 8, 8, 9, 10, 12),
        unknotted=(15, 15, 0, 0, 0, 0, 0, 0, 0, 0),  # the percentage of maps that need no refutation
        turns=(11, 14, 20, 27, 33, 39, 50, 56, 60, 69),
    ).up_to(20, blanks=144, knot=16, turns=175)

    def generate(self, rng: Random) -> None:
        level = self.level
        names = labels(rng, len(COLOURS) + level.blanks)
        self.borders: Borders = {name: [] for name in sorted(names)}
        planted: dict[str, str] = {names.pop(): colour for colour in COLOURS}
        self.starts: list[str] = sorted(planted)
        self.painted: dict[str, str] = dict(planted)
        self.refuted: Options = {name: set() for name in self.borders}
        for first, second in combinations(planted, 2):
            join(self.borders, first, second)
        knot = 1 if rng.randrange(100) < level.unknotted else level.knot
        sizes = [knot] * (level.blanks // knot) + [1] * (level.blanks % knot)
        for size in rng.sample(sizes, len(sizes)):
            planted |= self.add_group(rng, [names.pop() for _ in range(size)], planted)

    def add_group(self, rng: Random, group: list[str], earlier: dict[str, str]) -> dict[str, str]:
        """Attach a single region, or a knot of five or more, to earlier regions. Return its true colours."""
        choices, inner = draw_knot(rng, len(group)) if len(group) > 1 else ([[rng.choice(COLOURS)]], [])
        for region, left in zip(group, choices, strict=True):
            for colour in COLOURS:
                if colour not in left:
                    recent = [other for other in earlier if earlier[other] == colour][-2:]
                    join(self.borders, region, rng.choice(recent))
        for first, second in inner:
            join(self.borders, group[first], group[second])
        return {region: left[0] for region, left in zip(group, choices, strict=True)}

    @property
    def blank(self) -> list[str]:
        return [region for region in self.borders if region not in self.painted]

    @property
    def in_view(self) -> list[str]:
        return [
            region
            for region, neighbours in self.borders.items()
            if region in self.painted or any(other in self.painted for other in neighbours)
        ]

    def border_lines(self, regions: list[str]) -> list[str]:
        return [f"{region} borders {', '.join(sorted(self.borders[region]))}." for region in regions]

    def painted_share(self) -> float:
        return 1 - len(self.blank) / (len(self.borders) - len(self.starts))

    def goal(self) -> str:
        return f"Regions: {', '.join(self.borders)}."

    def opening(self) -> str:
        painted = ", ".join(f"{region} {colour}" for region, colour in self.painted.items())
        return "\n".join([f"Painted: {painted}.", *self.border_lines(self.in_view)])

    def colours_left(self, region: str, painted: dict[str, str]) -> set[str]:
        return set(COLOURS) - self.refuted[region] - {painted.get(other) for other in self.borders[region]}

    def random_chain(self, rng: Random) -> list[str]:
        return [rng.choice(self.blank), rng.choice(COLOURS), rng.choice(self.blank)]

    @command("paint {region} {colour}", region="blank")
    def paint(self, region: str, colour: Literal["red", "green", "blue"]) -> Outcome:
        """Paint a blank region, and see the borders that come into view."""
        if clashing := [other for other in sorted(self.borders[region]) if self.painted.get(other) == colour]:
            return Outcome.lost(f"{region} borders {clashing[0]}, which is {colour} too. You lose.")
        if self.colours_left(region, self.painted) != {colour}:
            return Outcome.lost(f"You have not shown that {region} must be {colour}. You lose.")
        seen = self.in_view
        self.painted[region] = colour
        if not self.blank:
            return Outcome.won("The whole map is painted. You win.")
        new = self.border_lines([other for other in self.in_view if other not in seen])
        lines = [f"{region} is {colour}.", *new, f"Regions left: {len(self.blank)}."]
        return Outcome("\n".join(lines), self.painted_share())

    @command("refute {region} {colour} {chain}", region="blank", chain=random_chain)
    def refute(self, region: str, colour: Literal["red", "green", "blue"], chain: list[str]) -> Outcome:
        """Suppose a colour and show a clash. "refute a red b blue c" says: if a is red, only blue is left to b, and
        then none to c. Give as many steps like "b blue" as you need."""
        regions, colours = chain[::2], chain[1::2]
        if len(chain) % 2 == 0 or not set(colours) <= set(COLOURS):
            return Outcome.refused("Give each step as a region and its colour, and end with a region alone.")
        if len({region, *regions} & set(self.blank)) <= len(regions):
            return Outcome.refused("Name only blank regions, and each of them once.")
        if colour not in self.colours_left(region, self.painted):
            return Outcome.refused(f"{region} cannot be {colour} as it is. Suppose a colour that is left to it.")
        supposed = self.painted | {region: colour}
        for other, forced in zip(regions, colours, strict=False):
            if self.colours_left(other, supposed) - {forced}:
                return Outcome.lost(f"It does not follow that {other} is {forced}. You lose.")
            supposed[other] = forced
        if self.colours_left(regions[-1], supposed):
            return Outcome.lost(f"A colour is still left to {regions[-1]}. You lose.")
        self.refuted[region].add(colour)
        return Outcome(f"Refuted: {region} cannot be {colour}.", self.painted_share())

    @command("look {region}", region="in_view")
    def look(self, region: str) -> Outcome:
        """See again a list of neighbours that is in view, with their colours."""
        neighbours = ", ".join(
            f"{other} ({self.painted.get(other, 'blank')})" for other in sorted(self.borders[region])
        )
        return Outcome(f"{region} ({self.painted.get(region, 'blank')}) borders {neighbours}.", self.painted_share())


def draw_knot(rng: Random, size: int) -> tuple[list[list[str]], list[tuple[int, int]]]:
    """The two colours left open to each region, with the true one first, and the pairs of regions that border."""
    ring = [(index, (index + 1) % size) for index in range(size)]
    across = [(first, second) for first, second in combinations(range(size), 2) if 1 < second - first < size - 1]
    gap = size // 3 + 1  # the fewest other borders that link the ends of the deciding one
    while True:
        true = [rng.choice(COLOURS)]
        while len(true) < size:
            true.append(rng.choice([colour for colour in COLOURS if colour != true[-1]]))
        allowed = [(first, second) for first, second in across if true[first] != true[second]]
        sharing = [(first, second) for first, second in allowed if true[first - 1] == true[second - 1]]
        deciding = [(first, second) for first, second in sharing if gap <= second - first <= size - gap]
        if true[0] != true[-1] and deciding:
            break
    start, end = rng.choice(deciding)
    decoys = [pair for pair in allowed if pair not in sharing]
    pairs = ring
    for decoy in rng.sample(decoys, min(len(decoys), size)):
        near, more = {start}, [*pairs, decoy]
        for _ in range(gap - 1):
            near = {region for pair in more if not near.isdisjoint(pair) for region in pair}
        if end not in near and len(pairs) < size + size // 2:
            pairs = more
    return [[true[index], true[index - 1]] for index in range(size)], [(start, end), *pairs]


def chain_to_clash(options: Options, borders: Borders, region: str, colour: str) -> list[str]:
    """The steps from a supposed colour to a blank region with none left. Nothing if there is no such clash."""
    left = options | {region: {colour}}
    forced = [region]
    for index, settled in enumerate(forced):
        for other in borders[settled]:
            if other in left and other not in forced[:index] and left[settled] <= left[other]:
                left[other] = left[other] - left[settled]
                if not left[other]:
                    chain = [other]
                    for step in reversed(forced[1 : index + 1]):
                        if any(later in borders[step] for later in chain[::2]):
                            chain = [step, *left[step], *chain]
                    return chain
                if len(left[other]) == 1:
                    forced.append(other)
    return []


def solve(opening: str) -> Generator[str, str, None]:
    regions = re.findall(r"Regions: (.*)\.", opening)[0].split(", ")
    painted = dict(re.findall(r"(\w+) (\w+)", re.findall(r"Painted: (.*)\.", opening)[0]))
    options: Options = {region: set(COLOURS) for region in regions if region not in painted}
    borders: Borders = {region: [] for region in regions}
    text = opening
    while options:
        for region, listed in re.findall(r"^([a-z]{1,2}) borders ([a-z, ]+)\.", text, re.MULTILINE):
            for other in listed.split(", "):
                join(borders, region, other)
            if region in options:
                options[region] -= {painted.get(other) for other in borders[region]}
        region = min(options, key=lambda blank: len(options[blank]))
        if len(options[region]) > 1:
            region, wrong, chain = next(
                (blank, colour, chain)
                for blank, left in options.items()
                for colour in sorted(left)
                if len(left) == 2 and (chain := chain_to_clash(options, borders, blank, colour))
            )
            yield f"refute {region} {wrong} {' '.join(chain)}"
            options[region].remove(wrong)
        (painted[region],) = options.pop(region)
        for other in borders[region]:
            if other in options:
                options[other].discard(painted[region])
        text = yield f"paint {region} {painted[region]}"
