"""Crafting: pass demand down through batches, and choose recipes that do not starve each other.

All recipes are drawn alike. Only then is one for each item picked as a plan, and the deposits and the budget are set to
cover it, with little over. A material that the plan leaves out falls just short of what a rival recipe needs. Studying
is free, so a player who learns every recipe and checks each choice of one per item always finds a plan that works.
"""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import combinations, islice
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

Amounts = dict[str, int]
MATERIALS = ("ore", "resin", "clay", "sand", "wood", "coal", "flax", "wax", "salt", "tin", "hide", "oil")
ITEMS = ("rod", "gear", "bolt", "plate", "coil", "lens", "frame", "valve", "pipe", "wheel", "hinge", "drum", "pump")
LARGEST_DEMAND, MOST_RUNS = 90, 99


def listing(amounts: Amounts, separator: str = ", ") -> str:
    return listed((f"{amount} {name}" for name, amount in amounts.items() if amount), separator, "nothing")


@dataclass
class Recipe:
    name: str
    inputs: Amounts
    batch: int
    item: str

    @property
    def material(self) -> str:
        return list(self.inputs)[-1]

    def __str__(self) -> str:
        return f"{self.name}: {listing(self.inputs, ' + ')} -> {self.batch} {self.item}"


def requirements(choice: Iterable[Recipe]) -> tuple[Amounts, Amounts]:
    """The runs of each recipe and the raw materials needed. The target comes first, and each item before its parts."""
    runs: Amounts = {}
    demand: Amounts = {}
    for recipe in choice:
        runs[recipe.name] = times = -(-demand.pop(recipe.item, 1) // recipe.batch)
        for name, amount in recipe.inputs.items():
            demand[name] = demand.get(name, 0) + amount * times
    return runs, demand


def workable(options: list[list[Recipe]], deposits: Amounts, trips: int) -> Iterator[tuple[Amounts, Amounts]]:
    """The requirements of each choice of one recipe per item that the deposits and the trips cover."""

    def extend(choice: list[Recipe], demand: Amounts) -> Iterator[tuple[Amounts, Amounts]]:
        if len(choice) == len(options):
            yield requirements(choice)
            return
        for recipe in options[len(choice)]:
            times = -(-demand.get(recipe.item, 1) // recipe.batch)
            more = demand | {name: demand.get(name, 0) + amount * times for name, amount in recipe.inputs.items()}
            fits = all(more[name] <= deposits[name] for name in recipe.inputs if name in deposits)
            if fits and len(more.keys() & deposits.keys()) <= trips:
                yield from extend([*choice, recipe], more)

    return extend([], {})


def habits(deposits: Amounts) -> list[Callable[[Recipe], float]]:
    """Ways to rank recipes, lowest first, that work out no demand."""
    return [
        lambda recipe: sum(recipe.inputs.values()) / recipe.batch,
        lambda recipe: -deposits[recipe.material],
        lambda recipe: deposits[recipe.material] % recipe.inputs[recipe.material],
    ]


class Crafting(Task):
    """Make one of the target item before your turns run out. Study an item to learn its recipes. A recipe such as
    'r4: 2 ore + 1 resin -> 3 rod' uses up its inputs for good and makes a whole batch. Gathering a raw material takes
    its whole deposit, which never refills, and the budget covers only some of the deposits. An item may have two
    recipes: you may use either or both, but not every choice leaves enough for the rest.
    """

    revision = 2
    levels = Levels(
        parts=(1, 2, 3, 4, 5, 6, 7, 8, 9, 11),
        forks=(2, 3, 4, 5, 5, 6, 8, 9, 10, 12),
        shared=(0, 0, 0, 1, 1, 2, 2, 3, 3, 4),
        batch=(1, 1, 2, 2, 3, 3, 3, 4, 4, 4),
        largest_amount=(9, 8, 7, 6, 6, 6, 5, 5, 5, 5),
        deposits=(5, 5, 6, 6, 7, 7, 7, 7, 7, 7),
        turns=(12, 50),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        # With only two forks, a lot decides at which of them the plan has the larger deposit.
        lot = rng.choice([[True, True], [True, False], [False, True]]) if level.forks == 2 else None
        while True:
            options = self.draw_recipes(rng, rng.sample(MATERIALS, level.deposits))
            plan = [rng.choice(recipes) for recipes in options]
            if not self.set_deposits(rng, options, plan):
                continue
            if lot and lot != [
                max(pair, key=lambda recipe: self.deposits[recipe.material]) in plan for pair in options
            ]:
                continue
            most = max(1, 2**level.forks // 2048)
            self.plans = [list(runs) for runs, _ in islice(workable(options, self.deposits, self.trips), most + 1)]
            picks = [[min(recipes, key=habit).name for recipes in options] for habit in habits(self.deposits)]
            # Habits keep some of their wins, or else their opposites would win too often.
            if len(self.plans) <= most and all(pick not in self.plans or rng.random() < 0.12 for pick in picks):
                break
        self.target, self.budget = options[0][0].item, self.trips
        self.recipes = {recipe.name: recipe for recipes in options for recipe in rng.sample(recipes, len(recipes))}
        self.known = [self.target]
        self.learned: list[str] = []
        self.used: set[str] = set()
        self.stock: Amounts = {}

    def set_deposits(self, rng: Random, options: list[list[Recipe]], plan: list[Recipe]) -> bool:
        """Cover the plan. Return whether the sizes are sensible, and some deposit must be left."""
        _, demand = requirements(plan)
        sizes = {name: amount + rng.randint(0, 3) for name, amount in demand.items()}
        for rival in rng.sample(recipes := [recipe for pair in options for recipe in pair], len(recipes)):
            if rival.material not in sizes:
                _, needs = requirements(rival if recipe.item == rival.item else recipe for recipe in plan)
                sizes[rival.material] = needs[rival.material] - rng.randint(1, 4)
        self.deposits, self.trips = dict(sorted(sizes.items())), len(demand)
        return len(demand) < len(sizes) and all(1 < size <= LARGEST_DEMAND for size in sizes.values())

    def draw_recipes(self, rng: Random, materials: list[str]) -> list[list[Recipe]]:
        """Each item's recipes. They need the same parts, in amounts of their own, and each a different material."""
        level = self.level
        items = rng.sample(ITEMS, level.parts + 1)
        parts: dict[str, list[str]] = {item: [] for item in items}
        for index, part in enumerate(items[1:], 1):
            parts[rng.choice([item for item in items[:index] if len(parts[item]) < 2])].append(part)
        for _ in range(level.shared):
            if pairs := [(a, b) for a, b in combinations(items, 2) if len(parts[a]) < 2 and b not in parts[a]]:
                item, part = rng.choice(pairs)
                parts[item].append(part)
        numbers = rng.sample(range(1, len(items) + level.forks + 1), len(items) + level.forks)

        def draw(item: str, material: str) -> Recipe:
            inputs = {part: rng.randint(1, 3) for part in parts[item]} | {
                material: rng.randint(2, level.largest_amount)
            }
            return Recipe(f"r{numbers.pop()}", inputs, 1 if item == items[0] else rng.randint(1, level.batch), item)

        forked = rng.sample(items, level.forks)
        return [[draw(item, material) for material in rng.sample(materials, 1 + (item in forked))] for item in items]

    def goal(self) -> str:
        return f"Target: {self.target}. You may gather {self.trips} of the deposits."

    def opening(self) -> str:
        return f"You hold: {listing(self.stock)}.\nDeposits: {listing(self.deposits)}."

    def report(self, *lines: object) -> Outcome:
        made = max(len(self.used.intersection(plan)) / len(plan) for plan in self.plans)
        return Outcome(listed(lines, "\n"), 0.3 * len(self.learned) / len(self.recipes) + 0.7 * made)

    @command("study {item}", item="known")
    def study(self, item: str) -> Outcome:
        """Learn the recipes for the target, or for a part (not a raw material) named in a learned recipe."""
        recipes = [recipe for recipe in self.recipes.values() if recipe.item == item]
        self.learned = sorted({*self.learned, *(recipe.name for recipe in recipes)})
        self.known = sorted({*self.known, *(name for recipe in recipes for name in recipe.inputs if name in ITEMS)})
        return self.report(*recipes)

    @command("gather {material}", cost=1, material="deposits")
    def gather(self, material: str) -> Outcome:
        """Take a whole deposit."""
        self.stock[material] = self.deposits.pop(material)
        return self.report(self.opening())

    @command("craft {recipe} {times}", recipe="learned", times=lambda _, rng: rng.randint(1, 4))
    def craft(self, recipe: str, times: int) -> Outcome:
        """Run a learned recipe 1 to 99 times, as in 'craft r4 2'. You must hold all the inputs."""
        if not 1 <= times <= MOST_RUNS:
            return Outcome.refused(f"Run a recipe 1 to {MOST_RUNS} times.")
        chosen = self.recipes[recipe]
        needed = {name: amount * times for name, amount in chosen.inputs.items()}
        if any(amount > self.stock.get(name, 0) for name, amount in needed.items()):
            return Outcome.refused("You do not hold all the inputs. Gather or craft them first, or craft less.")
        for name, amount in needed.items():
            self.stock[name] -= amount
        self.stock[chosen.item] = self.stock.get(chosen.item, 0) + chosen.batch * times
        self.used.add(recipe)
        if chosen.item == self.target:
            return Outcome.won(f"You made the {self.target}. You win.")
        return self.report(f"Used {listing(needed)}. Made {chosen.batch * times} {chosen.item}.", self.opening())

    @command("review")
    def review(self) -> Outcome:
        """See your stock, the deposits and the learned recipes."""
        return self.report(self.opening(), *(self.recipes[name] for name in self.learned))


def read_amounts(text: str) -> Amounts:
    return {name: int(amount) for amount, name in re.findall(r"(\d+) ([a-z]+)", text)}


def solve(opening: str) -> Generator[str, str, None]:
    target, trips = re.findall(r"Target: (\w+)\. You may gather (\d+)", opening)[0]
    deposits = read_amounts(re.findall(r"Deposits: (.*)", opening)[0])
    items, recipes, parts = [target], {}, {}
    for item in items:  # the list grows as parts are met
        lines = re.findall(r"(r\d+): (.*) -> (\d+)", (yield f"study {item}"))
        recipes[item] = [Recipe(name, read_amounts(inputs), int(batch), item) for name, inputs, batch in lines]
        parts[item] = [name for name in recipes[item][0].inputs if name not in deposits]
        items.extend([part for part in parts[item] if part not in items])
    options = [recipes[item] for item in TopologicalSorter(parts).static_order()][::-1]
    runs, demand = next(workable(options, deposits, int(trips)))
    for material in demand:
        yield f"gather {material}"
    for name, times in reversed(runs.items()):
        yield f"craft {name} {times}"
