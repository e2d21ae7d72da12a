"""Crafting: pass demand down through batches, and choose recipes that do not starve each other.

One recipe for each item is planted as a plan, and the deposits and the budget are set to cover it. Studying is free,
so a player who learns every recipe and checks each choice of one per item always finds a plan that works.
"""

import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import combinations, product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

Amounts = dict[str, int]
MATERIALS = ("ore", "resin", "clay", "sand", "wood", "coal", "flax", "wax", "salt", "tin", "hide", "oil")
ITEMS = ("rod", "gear", "bolt", "plate", "coil", "lens", "frame", "valve", "pipe", "wheel", "hinge", "drum", "pump")
LARGEST_DEMAND, MOST_RUNS = 60, 99


def listing(amounts: Amounts, separator: str = ", ") -> str:
    return listed((f"{amount} {name}" for name, amount in amounts.items() if amount), separator, "nothing")


@dataclass
class Recipe:
    name: str
    inputs: Amounts
    batch: int
    item: str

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
    for runs, demand in map(requirements, product(*options)):
        if len(demand) <= trips and all(amount <= deposits[name] for name, amount in demand.items()):
            yield runs, demand


class Crafting(Task):
    """Make one of the target item before your turns run out. Study an item to learn its recipes. A recipe such as
    'r4: 2 ore + 1 resin -> 3 rod' uses up its inputs for good and makes a whole batch. Gathering a raw material takes
    its whole deposit, which never refills, and the budget covers only some of the deposits. An item may have two
    recipes: you may use either or both, but not every choice leaves enough for the rest.
    """

    levels = Levels(
        parts=(1, 2, 3, 4, 5, 6, 7, 8, 9, 11),
        forks=(1, 1, 2, 3, 3, 4, 5, 5, 6, 7),
        shared=(0, 0, 0, 1, 1, 2, 2, 3, 3, 4),
        least_inputs=(1, 1, 1, 2, 2, 2, 2, 2, 2, 2),
        batch=(1, 1, 2, 2, 3, 3, 3, 4, 4, 4),
        deposits=(5, 5, 6, 6, 7, 7, 8, 9, 9, 10),
        trips=(2, 2, 3, 3, 4, 4, 5, 6, 6, 7),
        spare=(2, 2, 1, 1, 1, 1, 0, 0, 0, 0),
        turns=(12, 50),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        materials = rng.sample(MATERIALS, level.deposits)
        while True:
            options = self.draw_recipes(rng, materials)
            _, demand = requirements(recipes[0] for recipes in options)
            if len(demand) < level.trips or max(demand.values()) > LARGEST_DEMAND:
                continue
            sizes = {name: amount + rng.randint(0, level.spare) for name, amount in demand.items()}
            self.deposits = {
                name: sizes.get(name) or round(rng.choice(list(sizes.values())) * rng.uniform(0.6, 1.5))
                for name in sorted(materials)
            }
            greedy = [[min(pair, key=lambda recipe: sum(recipe.inputs.values()) / recipe.batch)] for pair in options]
            if level.forks >= 3 and any(workable(greedy, self.deposits, level.trips)):
                continue
            self.plans = [list(runs) for runs, _ in workable(options, self.deposits, level.trips)]
            if len(self.plans) <= max(1, 2**level.forks // 16):
                break
        self.target, self.budget = options[0][0].item, level.trips
        self.recipes = {recipe.name: recipe for recipes in options for recipe in rng.sample(recipes, len(recipes))}
        self.known = [self.target]
        self.learned: list[str] = []
        self.used: set[str] = set()
        self.stock: Amounts = {}

    def draw_recipes(self, rng: Random, materials: list[str]) -> list[list[Recipe]]:
        """Each item's recipes, the planted one first. They need the same parts, but differ in materials and amounts."""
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

        def draw(item: str, supply: list[str]) -> Recipe:
            names = parts[item] + rng.sample(supply, 1 if parts[item] else level.least_inputs)
            batch = 1 if item == items[0] else rng.randint(1, level.batch)
            return Recipe(f"r{numbers.pop()}", {name: rng.randint(1, 3) for name in names}, batch, item)

        options = [[draw(item, materials[: level.trips])] for item in items]
        for recipes in rng.sample(options, level.forks):
            recipes.append(draw(recipes[0].item, materials))
        return options

    def goal(self) -> str:
        return f"Target: {self.target}. You may gather {self.level.trips} deposits in all."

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
        lacking = {name: max(0, amount - self.stock.get(name, 0)) for name, amount in needed.items()}
        if any(lacking.values()):
            return Outcome.refused(f"You lack {listing(lacking)}. Gather or craft that first, or craft less.")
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
