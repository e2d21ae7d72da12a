"""Zebra: keep a grid of candidates under positional clues, and aim each question at its gaps.

A category's last value follows by elimination, so categories * (houses - 1) values must be settled by clues. Any
question about an open value settles a stride of those, or all that remain, and the budget covers that many questions.
Clues are added until plain propagation settles them, and a "not in house" clue can always help, so nothing is luck.

Above level 10, a question settles many values at once, nearly all by distances to one another. Propagation then strikes
out almost nothing, and the one arrangement that fits must be searched for. A search of every case proves that it is
the only one, and the level's patience bounds the size of that search.
"""

import re
from collections.abc import Callable, Generator, Iterator
from functools import cache, partial
from itertools import combinations, product
from math import ceil
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

Clue = tuple[str, str, str]  # a value, a relation, and another value or a place such as "house 2"
Candidates = dict[str, int]  # the houses still possible, with a bit per house
CATEGORIES = {
    "colour": "black blue brown green pink red white yellow grey orange",
    "pet": "cat dog fox frog horse owl snail zebra goat mouse",
    "drink": "beer cider cocoa coffee juice milk tea water soda wine",
    "job": "baker clerk cook judge nurse pilot tailor vet actor miner",
    "sport": "boxing golf hockey judo polo rowing rugby tennis chess darts",
    "tree": "ash birch elm fir maple oak pine willow cedar yew",
}
# From the plainest to the vaguest. A level uses a window of these, and the last when none of those helps.
RELATIONS: dict[str, Callable[[int, int], bool]] = {
    "in": lambda a, b: a == b,
    "in the same house as": lambda a, b: a == b,
    "directly left of": lambda a, b: a + 1 == b,
    "next to": lambda a, b: abs(a - b) == 1,
    "somewhere left of": lambda a, b: a < b,
    "2 houses from": lambda a, b: abs(a - b) == 2,
    "3 houses from": lambda a, b: abs(a - b) == 3,
    "4 houses from": lambda a, b: abs(a - b) == 4,
    "not in": lambda a, b: a != b,
}
EITHER = {f"{one} or {other} houses from": (one, other) for one, other in combinations(range(1, 6), 2)}
RELATIONS |= {says: partial(lambda gaps, a, b: abs(a - b) in gaps, gaps) for says, gaps in EITHER.items()}


def is_open(mask: int) -> bool:
    return mask.bit_count() > 1


def blank_grid(groups: list[list[str]]) -> Candidates:
    places = {f"house {number}": 1 << number for number in range(1, len(groups[0]) + 1)}
    return places | {value: sum(places.values()) for group in groups for value in group}


@cache
def narrowed(relation: str, first: int, second: int) -> tuple[int, int]:
    """The houses on each side of a relation that some house on the other side supports."""
    sides = [[house for house in range(mask.bit_length()) if mask >> house & 1] for mask in (first, second)]
    pairs = [(a, b) for a, b in product(sides[0], sides[1]) if RELATIONS[relation](a, b)]
    return sum({1 << a for a, _ in pairs}), sum({1 << b for _, b in pairs})


def propagate(candidates: Candidates, groups: list[list[str]], clues: list[Clue]) -> None:
    """Strike out houses by the clues and by elimination within each category, until nothing changes."""
    before: Candidates = {}
    while candidates != before:
        before = dict(candidates)
        for first, relation, second in clues:
            candidates[first], candidates[second] = narrowed(relation, candidates[first], candidates[second])
        for group in groups:
            claimed = contested = taken = 0
            for value in group:
                mask = candidates[value]
                contested |= claimed & mask
                claimed |= mask
                taken |= 0 if is_open(mask) else mask
            for value in group:
                if is_open(mask := candidates[value]):
                    candidates[value] = (mask & ~contested) or (mask & ~taken)


@cache
def supports(relation: str, side: int, houses: int) -> list[int]:
    """For each set of houses on one side of a relation, the houses that it allows on the other."""
    table, every = [0, 0], (2 << houses) - 2
    for house in range(1, houses + 1):
        allowed = narrowed(relation, *[(1 << house, every), (every, 1 << house)][side])[1 - side]
        table += [mask | allowed for mask in table]
    return table


def search(
    start: Candidates, groups: list[list[str]], values: list[str], clues: list[Clue], first: Candidates
) -> Iterator[Candidates | None]:
    """Yield each way to house the values, trying the houses in `first` first, and None for each dead end.

    The clues may name only these values and settled ones. More may be appended between yields.
    """
    mates = {value: [v for v in group if v != value and v in values] for group in groups for value in group}
    arcs: dict[str, list[tuple[str, list[int]]]] = {name: [] for name in start}
    trouble, known = dict.fromkeys(start, 1), 0  # a value in many clues and dead ends is decided early

    def is_consistent(grid: Candidates, queue: list[str]) -> bool:
        for name in queue:
            mask = grid[name]
            limits = [(other, table[mask]) for other, table in arcs[name] if grid[other] & ~table[mask]]
            if not mask & mask - 1:
                limits += [(other, ~mask) for other in mates.get(name, ()) if grid[other] & mask]
            for other, allowed in limits:
                grid[other] &= allowed
                if not grid[other]:
                    trouble[name] += 1
                    trouble[other] += 1
                    return False
                queue.append(other)
        return True

    stack: list[tuple[Candidates, list[str], int]] = [(dict(start), [], 0)]
    while stack:
        for one, relation, other in clues[known:]:
            for side, (name, partner) in enumerate([(one, other), (other, one)]):
                arcs[name].append((partner, supports(relation, side, len(groups[0]))))
                trouble[name] += 1
        (grid, changed, applied), known = stack.pop(), len(clues)
        if not is_consistent(grid, changed + [name for clue in clues[applied:] for name in clue[::2]]):
            yield None
        elif undecided := [value for value in values if grid[value] & grid[value] - 1]:
            value = min(undecided, key=lambda value: grid[value].bit_count() / trouble[value])
            house = grid[value] & first.get(value, 0) or grid[value] & -grid[value]
            stack += [(grid | {value: mask}, [value], known) for mask in (grid[value] ^ house, house)]
        else:
            yield grid


class Zebra(Task):
    """Houses stand in a row, numbered from 1 on the left. Each has one value from every category, and no value is used
    twice. Find every value's house. Ask about a value to hear true clues that, with the earlier ones, settle its house
    and those of some other values. A value that is already settled, even by elimination, gives no clues but still
    costs a question. "N houses from" means that the house numbers differ by N. You may answer only once.
    """

    levels = Levels(
        houses=(3, 3, 4, 4, 5, 5, 6, 7, 8, 8),
        categories=(2, 3, 3, 4, 4, 5, 6, 6, 6, 6),
        stride=(2, 2, 3, 3, 4, 5, 6, 8, 11, 14),
        first_relation=(0, 0, 0, 1, 1, 2, 2, 3, 3, 3),
        last_relation=(2, 2, 3, 4, 5, 5, 6, 6, 7, 7),
        anchors=(3, 3, 3, 2, 2, 2, 2, 1, 1, 1),  # how many values settled earlier each clue may choose from
        spare=(1, 1, 1, 0, 0, 0, 0, 0, 0, 0),
        patience=(0, 0),  # if not 0, clues call for a search, which gets one more clue after this many dead ends
        turns=(7, 12),
    ).up_to(
        20,
        houses=(8, 8, 8, 9, 9, 9, 10, 10, 10, 10),
        stride=(15, 17, 20, 21, 23, 35, 40, 44, 47, 50),
        patience=(10, 20, 30, 45, 60, 80, 120, 170, 230, 300),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        names = rng.sample(list(CATEGORIES), level.categories)
        words = {name: CATEGORIES[name].split()[: max(8, level.houses)] for name in names}
        self.build_street({name: rng.sample(words[name], level.houses) for name in names})
        self.clue_seed = rng.getrandbits(32)
        self.budget = ceil(level.categories * (level.houses - 1) / level.stride) + level.spare

    def build_street(self, rows: dict[str, list[str]]) -> None:
        """Set the hidden grid, given each category's values from house 1 to the last."""
        self.rows = rows
        self.groups = [sorted(row) for row in rows.values()]
        self.topics = [value for group in self.groups for value in group]
        self.places = [f"house {number}" for number in range(1, len(self.groups[0]) + 1)]
        self.house_of = {name: number for row in [self.places, *rows.values()] for number, name in enumerate(row, 1)}
        self.candidates = blank_grid(self.groups)

    def goal(self) -> str:
        lines = [f"Category {name}: {', '.join(sorted(row))}." for name, row in self.rows.items()]
        return "\n".join([f"There are {len(self.places)} houses.", *lines])

    def open_among(self, values: list[str]) -> list[str]:
        return [value for value in values if is_open(self.candidates[value])]

    def share_settled(self) -> float:
        return 1 - len(self.open_among(self.topics)) / len(self.topics)

    def helpful_clues(self, target: str, partners: list[str], relations: list[str]) -> list[Clue]:
        """The true clues about a target that would strike out some house."""
        with_places = [(target, place) for place in self.places]
        with_values = [pair for other in partners for pair in ((target, other), (other, target))]
        return [
            (first, relation, second)
            for relation in relations
            for first, second in (with_places if relation in ("in", "not in") else with_values)
            if RELATIONS[relation](self.house_of[first], self.house_of[second])
            and (masks := (self.candidates[first], self.candidates[second])) != narrowed(relation, *masks)
        ]

    def tangled_clues(self, rng: Random, targets: list[str]) -> list[Clue]:
        """Settle the targets by clues that leave one arrangement: each rival that a search finds is given a clue."""
        house, uses = self.house_of, dict.fromkeys(targets, 0)
        truth = {value: 1 << house[value] for value in targets}
        pairs = [(a, b) for a, b in product(targets, targets) if house[a] < house[b]]
        wordings = [[says for says, gaps in EITHER.items() if house[b] - house[a] in gaps] for a, b in pairs]
        near = [(a, rng.choice(says), b) for (a, b), says in zip(pairs, wordings, strict=True) if says]
        ordered = [(a, "somewhere left of", b) for a, b in pairs]
        clues: list[Clue] = []
        rng.shuffle(near)
        rng.shuffle(ordered)

        def tell(options: list[Clue]) -> None:
            """Spread the clues evenly, so that no value is a place to start."""
            first, relation, second = clue = min(options, key=lambda clue: uses[clue[0]] + uses[clue[2]])
            uses[first] += 1
            uses[second] += 1
            if clue in near:
                near.remove(clue)
            clues.append((second, relation, first) if relation in EITHER and rng.random() < 0.5 else clue)

        for _ in range(min(len(near), len(targets))):
            tell(near)
        dead_ends = 0
        for grid in search(self.candidates, self.groups, targets, clues, truth):
            if grid is None:
                dead_ends += 1
                if dead_ends % self.level.patience == 0 and near:
                    tell(near)
            elif wrong := [value for value in targets if grid[value] != truth[value]]:
                at = {value: grid[value].bit_length() - 1 for value in targets}
                for options in (near, ordered):
                    if broken := [(a, says, b) for a, says, b in options if not RELATIONS[says](at[a], at[b])]:
                        tell(broken)
                        break
                else:
                    clues.append((wrong[0], "not in", f"house {at[wrong[0]]}"))
        self.candidates |= truth
        propagate(self.candidates, self.groups, [])
        return clues

    @command("ask {topic}", cost=1, topic="topics")
    def ask(self, topic: str) -> Outcome:
        """Hear clues that settle this value and some others."""
        if not is_open(self.candidates[topic]):
            return Outcome("That topic is already settled.", self.share_settled())
        level = self.level
        settled = [value for value in self.topics if not is_open(self.candidates[value])]
        rng = Random(f"{self.clue_seed} {len(settled)} {topic}")
        pool: list[str] = []
        for group in self.groups:  # one open value of each category is left to elimination
            others = [value for value in self.open_among(group) if value != topic]
            pool += rng.sample(others, len(others))[1:]
        targets = [topic, *rng.sample(pool, min(len(pool), level.stride - 1))]
        window = list(RELATIONS)[level.first_relation : level.last_relation + 1]
        clues = self.tangled_clues(rng, targets) if level.patience else []
        while unsettled := self.open_among(targets):
            target = rng.choice(unsettled)
            partners = [value for value in targets if value != target]
            partners += rng.sample(settled, min(len(settled), level.anchors))
            options = self.helpful_clues(target, partners, window) or self.helpful_clues(target, [], ["not in"])
            clues.append(rng.choice(options))
            propagate(self.candidates, self.groups, clues)
        rng.shuffle(clues)
        return Outcome("\n".join("{} is {} {}.".format(*clue) for clue in clues), self.share_settled())

    @command("answer {values}", values="topics")
    def answer(self, values: list[str]) -> Outcome:
        """List all values, category by category in the order shown, each from house 1 to the last."""
        size = len(self.places)
        rows = [values[start : start + size] for start in range(0, len(values), size)]
        if [sorted(row) for row in rows] != self.groups:
            order = ", then ".join(f"every {name}" for name in self.rows)
            return Outcome.refused(f"List each value once: {order}, each from house 1 to house {size}.")
        if rows != list(self.rows.values()):
            return Outcome.lost("That is not the grid. You lose.")
        return Outcome.won("That is the grid. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    groups = [listed.split(", ") for listed in re.findall(r"Category \w+: ([a-z, ]+)\.", opening)]
    candidates = blank_grid(groups)
    pattern = r"(\w+) is (" + "|".join(RELATIONS) + r") (house \d+|\w+)\."
    while unsettled := [value for value, mask in candidates.items() if is_open(mask)]:
        clues = re.findall(pattern, (yield f"ask {unsettled[0]}"))
        propagate(candidates, groups, clues)  # earlier clues name only settled values
        named = {name for clue in clues for name in clue}
        if left := [value for value in unsettled if value in named and is_open(candidates[value])]:
            candidates = next(filter(None, search(candidates, groups, left, clues, {})))
            propagate(candidates, groups, [])
    yield f"answer {' '.join(value for group in groups for value in sorted(group, key=candidates.__getitem__))}"
