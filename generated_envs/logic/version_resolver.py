"""VersionResolver: propagate bounds, and work out which side of a conflict must give way.

A valid choice is planted. The solver lowers a cap on each package only past versions that are in no valid choice, so
the caps stop at the newest one. The budget covers its inspections, with the packages in forward or in reverse order.
"""

import re
from collections.abc import Generator, Iterator
from itertools import accumulate, groupby, permutations
from math import ceil
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

Needs = dict[str, tuple[int, int]]  # The lowest and the highest version allowed of each package required.
Catalogue = dict[str, dict[int, Needs]]  # By package and version.
NAMES = "ash bay box elm fig fir gum ivy lime oak palm pear pine plum teak yew".split()


class VersionResolver(Task):
    """Pick one version of every package so that the project's requirements and those of every picked version all hold.
    A requirement such as "fig 3-5" allows versions 3 to 5 of fig, and you see a version's requirements only by
    inspecting it. All versions of a package require the same packages, and neither end of a range ever goes down in a
    newer (higher) version. The budget is too small to inspect everything. You may lock your choice only once.
    """

    revision = 2
    levels = Levels(
        packages=(3, 12),
        versions=(5, 6, 8, 10, 12, 13, 15, 17, 20, 26),
        dependencies=(2, 3, 5, 7, 9, 11, 14, 17, 21, 26),
        width=(2, 2, 2, 3, 3, 3, 3, 3, 3, 2),
        project_ranges=(1, 3),
        revisits=(0, 0, 1, 1, 2, 3, 4, 5, 8, 12),
        spare_percent=(50, 10),
        turns=(14, 19, 27, 36, 46, 56, 67, 78, 89, 99),
    ).up_to(20, packages=16, versions=40, dependencies=42, revisits=18, turns=240)

    def generate(self, rng: Random) -> None:
        level = self.level
        self.packages = sorted(rng.sample(NAMES, level.packages))
        self.numbers = list(range(1, level.versions + 1))
        largest_budget = min(level.turns - 3, 2 * level.packages * level.versions // 3)
        while True:
            self.draw_requirements(rng)
            if not all(self.first_broken(dict.fromkeys(self.packages, number)) for number in self.numbers):
                continue
            self.caps = starting_caps(self.packages, level.versions, self.project)
            inspected, self.newest = self.rehearse(self.packages)
            self.distance = sum(self.caps.values()) - sum(self.newest.values())
            if self.distance and len(list(groupby(inspected))) - level.packages >= level.revisits:
                needed = max(len(inspected), len(self.rehearse(self.packages[::-1])[0]))
                self.budget = needed + ceil(needed * level.spare_percent / 100)
                if self.budget <= largest_budget:
                    break
        self.known: Catalogue = {name: {} for name in self.packages}

    def draw_requirements(self, rng: Random) -> None:
        """A connected graph of dependencies, with ranges that all hold one planted choice."""
        top = self.level.versions
        planted = {name: rng.randint(2, top - 1 - top // 8) for name in self.packages}
        order = rng.sample(self.packages, len(self.packages))
        edges = [(rng.choice(order[max(0, at - 2) : at]), order[at]) for at in range(1, len(order))]
        pairs = list(permutations(order, 2))
        while len(edges) < self.level.dependencies:
            if (edge := rng.choice(pairs)) not in edges and edge[::-1] not in edges:
                edges.append(edge)
        self.catalogue: Catalogue = {name: {number: {} for number in self.numbers} for name in self.packages}
        for name, other in sorted(edges):
            climb = list(accumulate(rng.choices((0, 1, 1, 2), k=top)))
            below, high = rng.randrange(self.level.width), 1
            for number, height in enumerate(climb, 1):
                centre = planted[other] + height - climb[planted[name] - 1]
                high = min(top, max(high, centre + rng.randrange(self.level.width - below)))
                self.catalogue[name][number][other] = min(top, max(1, centre - below)), high
        self.project: Needs = {}
        for name in sorted(rng.sample(self.packages, self.level.project_ranges)):
            low, high = planted[name] - rng.randint(0, 2), planted[name] + rng.randint(1, 1 + top // 4)
            self.project[name] = max(2, low), min(top, high)

    def rehearse(self, order: list[str]) -> tuple[list[str], dict[str, int]]:
        """The package of each inspection that the solver would make in this order, and the choice it would reach."""
        caps, inspected = dict(self.caps), []
        known: Catalogue = {name: {} for name in order}
        for name, version in inspections(caps, known):
            known[name][version] = self.catalogue[name][version]
            inspected.append(name)
        return inspected, caps

    def first_broken(self, choice: dict[str, int]) -> str:
        """A requirement that the choice breaks, or nothing if it is valid."""
        picked = {f"{name} {version}": self.catalogue[name][version] for name, version in choice.items()}
        for owner, needs in {"The project": self.project, **picked}.items():
            for other, (low, high) in needs.items():
                if not low <= choice[other] <= high:
                    return f"{owner} needs {other} {low}-{high}, but you picked {other} {choice[other]}."
        return ""

    def goal(self) -> str:
        packages = f"Packages, in order: {', '.join(self.packages)}. Each has versions 1 to {self.numbers[-1]}."
        return f"{packages}\nThe project needs {write_needs(self.project)}."

    @command("inspect {package} {version}", cost=1, package="packages", version="numbers")
    def inspect(self, package: str, version: int) -> Outcome:
        """See the requirements of a version that you have not inspected yet."""
        text = f"{package} {version} needs {write_needs(self.catalogue[package][version])}."
        if version in self.known[package]:
            return Outcome.refused(f"You have seen that {text} Inspect another version, or lock your choice.")
        self.known[package][version] = self.catalogue[package][version]
        tighten(self.caps, self.known)
        remaining = sum(self.caps.values()) - sum(self.newest.values())
        return Outcome(text, (self.distance - remaining) / self.distance)

    @command("lock {versions}", versions="numbers")
    def lock(self, versions: list[int]) -> Outcome:
        """Give one version number for each package, in the order listed. They need not have been inspected."""
        if len(versions) != len(self.packages):
            return Outcome.refused(f"Give {len(self.packages)} numbers, for {', '.join(self.packages)} in that order.")
        if broken := self.first_broken(dict(zip(self.packages, versions, strict=True))):
            return Outcome.lost(f"{broken} You lose.")
        return Outcome.won("Every requirement holds. You win.")


def write_needs(needs: Needs) -> str:
    return ", ".join(f"{name} {low}-{high}" for name, (low, high) in needs.items()) or "nothing"


def read_needs(text: str) -> Needs:
    return {name: (int(low), int(high)) for name, low, high in re.findall(r"([a-z]+) (\d+)-(\d+)", text)}


def starting_caps(packages: list[str], top: int, project: Needs) -> dict[str, int]:
    return {name: project[name][1] if name in project else top for name in packages}


def tighten(caps: dict[str, int], known: Catalogue) -> None:
    """Lower the caps past every version that the known requirements prove to be too new."""
    before: dict[str, int] = {}
    while before != caps:
        before = dict(caps)
        for name, versions in known.items():
            for version, needs in versions.items():
                for other, (low, high) in needs.items():
                    if high < caps[other] and version >= caps[name]:
                        caps[other] = high
                    if low > caps[other] and version <= caps[name]:
                        caps[name] = version - 1


def inspections(caps: dict[str, int], known: Catalogue) -> Iterator[tuple[str, int]]:
    """Yield versions for the caller to add to `known`, in rounds over its packages, until the caps are valid."""

    def is_settled(package: str) -> bool:
        return caps[package] in known[package] or {} in known[package].values()

    while not all(map(is_settled, known)):
        for name, seen in known.items():
            while not is_settled(name):
                version = caps[name]
                if any(low > caps[other] for other, (low, _) in seen.get(version + 1, {}).items()):
                    old_enough = max((number for number in seen if number < version), default=0)
                    version = (old_enough + version) // 2 + 1
                yield name, version
                tighten(caps, known)


def solve(opening: str) -> Generator[str, str, None]:
    listed, top = re.findall(r"Packages, in order: (.*)\. Each has versions 1 to (\d+)", opening)[0]
    caps = starting_caps(listed.split(", "), int(top), read_needs(re.findall(r"The project needs (.*)", opening)[0]))
    known: Catalogue = {name: {} for name in caps}
    for name, version in inspections(caps, known):
        known[name][version] = read_needs((yield f"inspect {name} {version}"))
    yield f"lock {' '.join(map(str, caps.values()))}"
