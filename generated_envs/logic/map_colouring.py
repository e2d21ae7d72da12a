"""MapColouring: propagate constraints, and argue by contradiction, before making a move that cannot be undone.

The map is built in groups. Once the earlier groups are painted, the next is wholly in view, each of its regions has
at most two colours left, and only one choice of them fits. In such a two-choice problem, supposing a wrong colour
and following its consequences always leads to a clash, so every instance can be won without a guess.

A group is one region or a knot. A knot is a ring in which each region's colour forces the next, so that it has two
colourings, which mirror each other. One border across the ring, which lies in no triangle, rules out the wrong one.
Others rule out neither. A coin decides whether the colour that neighbours contest least, at the most lopsided region,
is the right one.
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
    """Paint every region red, green or blue, so that no two neighbours have the same colour. Paint is permanent, and
    giving a region the colour of a painted neighbour loses at once.

    A region's full list of neighbours comes into view once it, or one of them, is painted. Exactly one colouring
    fits the regions painted at the start. As long as you make no mistake, what is in view forces the colour of at
    least one more region. A wrong colour may not clash until later.
    """

    revision = 2
    levels = Levels(
        blanks=(4, 6, 14, 16, 21, 25, 35, 40, 42, 49),
        knot=(1, 1, 7, 8, 7, 8, 7, 8, 7, 7),
        turns=(10, 14, 23, 27, 33, 39, 50, 56, 60, 69),
    ).up_to(20, blanks=144, knot=16, turns=175)

    def generate(self, rng: Random) -> None:
        level = self.level
        names = labels(rng, len(COLOURS) + level.blanks)
        self.borders: Borders = {name: [] for name in sorted(names)}
        planted: dict[str, str] = {names.pop(): colour for colour in COLOURS}
        self.starts: list[str] = sorted(planted)
        self.painted: dict[str, str] = dict(planted)
        for first, second in combinations(planted, 2):
            join(self.borders, first, second)
        sizes = [level.knot] * (level.blanks // level.knot) + [1] * (level.blanks % level.knot)
        for size in rng.sample(sizes, len(sizes)):
            planted |= self.add_group(rng, [names.pop() for _ in range(size)], planted)

    def add_group(self, rng: Random, group: list[str], earlier: dict[str, str]) -> dict[str, str]:
        """Attach a single region, or a knot of seven or more, to earlier regions. Return its true colours."""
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

    @command("paint {region} {colour}", region="blank")
    def paint(self, region: str, colour: Literal["red", "green", "blue"]) -> Outcome:
        """Paint a blank region, and see the borders that come into view."""
        if clashing := [other for other in sorted(self.borders[region]) if self.painted.get(other) == colour]:
            return Outcome.lost(f"{region} borders {clashing[0]}, which is {colour} too. You lose.")
        seen = self.in_view
        self.painted[region] = colour
        if not self.blank:
            return Outcome.won("The whole map is painted. You win.")
        new = self.border_lines([other for other in self.in_view if other not in seen])
        lines = [f"{region} is {colour}.", *new, f"Regions left: {len(self.blank)}."]
        return Outcome("\n".join(lines), self.painted_share())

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
    sign = rng.choice((-1, 1))
    while True:
        true = [rng.choice(COLOURS)]
        while len(true) < size:
            true.append(rng.choice([colour for colour in COLOURS if colour != true[-1]]))
        choices = [[true[index], true[index - 1]] for index in range(size)]
        allowed = [(first, second) for first, second in across if true[first] != true[second]]
        sharing = [(first, second) for first, second in allowed if true[first - 1] == true[second - 1]]
        deciding = [(first, second) for first, second in sharing if 2 < second - first < size - 2]
        decoys = [pair for pair in allowed if pair not in sharing]
        if true[0] == true[-1] or not deciding or len(decoys) < size // 2:
            continue
        pairs = [rng.choice(deciding), *ring, *rng.sample(decoys, rng.randint(size // 2 - 1, size // 2))]
        ends = [{region for pair in pairs[1:] if end in pair for region in pair} for end in pairs[0]]
        if ends[0] & ends[1]:
            continue
        lean = [0] * size  # how many more neighbours contest a region's wrong colour than its true one
        for pair in pairs:
            for region, other in (pair, pair[::-1]):
                lean[region] += (choices[region][1] in choices[other]) - (choices[region][0] in choices[other])
        if sign * (max(lean) + min(lean)) > 0:
            return choices, pairs


def propagate(options: Options, borders: Borders, settled: list[str]) -> bool:
    """Strike the colours of settled regions from their neighbours, and so on. False means a clash."""
    queue = list(settled)
    while queue:
        region = queue.pop()
        for other in borders[region]:
            if options[region] <= options[other]:
                options[other] = options[other] - options[region]
                if not options[other]:
                    return False
                if len(options[other]) == 1:
                    queue.append(other)
    return True


def forced_region(options: Options, borders: Borders, blank: list[str]) -> str:
    """Narrow the options until a blank region has only one colour left, and name it."""
    propagate(options, borders, [region for region in options if len(options[region]) == 1])
    if settled := [region for region in blank if len(options[region]) == 1]:
        return settled[0]
    suppositions = [(region, colour) for region in blank for colour in sorted(options[region])]
    region, wrong = next(
        (region, colour)
        for region, colour in suppositions
        if len(options[region]) == 2 and not propagate(options | {region: {colour}}, borders, [region])
    )
    options[region] = options[region] - {wrong}
    return region


def solve(opening: str) -> Generator[str, str, None]:
    regions = re.findall(r"Regions: (.*)\.", opening)[0].split(", ")
    painted = dict(re.findall(r"(\w+) (\w+)", re.findall(r"Painted: (.*)\.", opening)[0]))
    options: Options = {region: {painted[region]} if region in painted else set(COLOURS) for region in regions}
    borders: Borders = {region: [] for region in regions}
    blank = [region for region in regions if region not in painted]
    text = opening
    while blank:
        for region, listed in re.findall(r"^([a-z]{1,2}) borders ([a-z, ]+)\.", text, re.MULTILINE):
            for other in listed.split(", "):
                join(borders, region, other)
        forced = forced_region(options, borders, blank)
        blank.remove(forced)
        text = yield f"paint {forced} {min(options[forced])}"
