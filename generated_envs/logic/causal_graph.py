"""CausalGraph: design controlled experiments that separate direct from indirect causes.

Every instance can be won. Forcing each variable once gives all effects. Among the variables that a cause turns on,
those that are not an effect of another are its children, and holding its known children brings out the next ones.
This is exact on every acyclic graph, and a graph is kept only if the budget covers its experiments. The budget is
the same throughout a level, so it tells nothing of the graph.
"""

import re
from collections.abc import Collection, Generator
from itertools import combinations, pairwise, permutations
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels

Effects = dict[str, set[str]]  # all that each variable turns on when nothing is held


def turned_on(arrows: list[str], forced: str, held: Collection[str] = ()) -> set[str]:
    """The other variables that an experiment turns on. The arrow "ac" leads from a to c."""
    on: set[str] = set()
    latest = {forced}
    while latest:
        latest = {arrow[1] for arrow in arrows if arrow[0] in latest}.difference(on, held)
        on |= latest
    return on


def nearest(on: set[str], effects: Effects) -> set[str]:
    """Those of the variables that are not an effect of another of them."""
    return on.difference(*(effects[variable] for variable in on))


def controls_needed(arrows: list[str], cause: str, effects: Effects) -> int:
    """How many controlled experiments the solver makes to settle one variable's children."""
    on, children, controls = effects[cause], nearest(effects[cause], effects), 0
    while on - children:
        on = turned_on(arrows, cause, children)
        children |= nearest(on, effects)
        controls += 1
    return controls


class CausalGraph(Task):
    """Variables are joined by hidden arrows that form no cycle. A variable turns on when any variable with an arrow
    to it is on. In an experiment you force one variable on, may hold others off, and see which others turn on.
    A held variable stays off and passes nothing on. Everything resets to off afterwards.

    Name exactly the direct arrows, including any that run alongside a longer path. You may answer only once.
    """

    revision = 2
    levels = Levels(
        variables=(4, 5, 6, 7, 8, 10, 11, 13, 14, 16),
        path=(2, 3, 3, 4, 4, 5, 6, 7, 7, 8),
        links=(3, 4, 5, 7, 8, 11, 13, 16, 18, 21),  # arrows before the shortcuts are added
        shortcuts=(2, 2, 3, 3, 4, 6, 8, 10, 13, 15),  # this many are added, or up to two fewer
        indirect=(0, 1, 1, 1, 1, 1, 1, 1, 1, 1),  # the fewest effects that are left with no direct arrow
        rounds=(1, 1, 1, 2, 2, 2, 3, 3, 3, 4),  # some cause needs at least this many dependent controls
        controls=(4, 6, 7, 8, 9, 12, 14, 18, 20, 24),  # the budget, beyond one experiment for each variable
        turns=(14, 70),
    ).up_to(20, variables=26, path=14, links=38, shortcuts=45, rounds=5, controls=54, turns=110)

    def generate(self, rng: Random) -> None:
        level = self.level
        order = labels(rng, level.variables)
        self.variables = sorted(order)
        self.pairs = [cause + effect for cause, effect in permutations(self.variables, 2)]
        self.ruled_out: set[str] = set()
        self.budget = len(order) + level.controls
        forward = [cause + effect for cause, effect in combinations(order, 2)]
        while True:
            path = sorted(rng.sample(order, level.path + 1), key=order.index)
            arrows = [cause + effect for cause, effect in pairwise(path)]
            arrows += rng.sample([pair for pair in forward if pair not in arrows], level.links - level.path)
            effects = {variable: turned_on(arrows, variable) for variable in order}
            indirect = [pair for pair in forward if pair[1] in effects[pair[0]] and pair not in arrows]
            if len(indirect) < level.shortcuts + level.indirect:
                continue
            shortcuts = level.shortcuts - rng.randint(0, 1) - rng.randint(0, 1)
            self.arrows = sorted(arrows + rng.sample(indirect, shortcuts))  # shortcuts add no new effects
            controls = [controls_needed(self.arrows, variable, effects) for variable in order]
            if max(controls) >= level.rounds and sum(controls) <= level.controls:
                return

    def goal(self) -> str:
        return f"Variables: {' '.join(self.variables)}."

    def experiment(self, forced: str, held: list[str]) -> Outcome:
        on = turned_on(self.arrows, forced, held)
        lit = on | {forced}
        dark = set(self.variables).difference(lit, held)
        self.ruled_out |= {cause + other for cause in lit for other in dark}
        progress = len(self.ruled_out) / (len(self.pairs) - len(self.arrows))
        return Outcome(f"On: {', '.join(sorted(on)) or 'none'}.", progress)

    @command("force {variable}", cost=1, variable="variables")
    def force(self, variable: str) -> Outcome:
        """Force a variable on, with nothing held."""
        return self.experiment(variable, [])

    @command("control {variable} {held}", cost=1, variable="variables", held="variables")
    def control(self, variable: str, held: list[str]) -> Outcome:
        """Force a variable on while holding the listed others off. List each once."""
        if variable in held or len(set(held)) < len(held):
            return Outcome.refused(f"Hold only variables other than {variable}, and list each once.")
        return self.experiment(variable, held)

    @command("answer {arrows}", arrows="pairs")
    def answer(self, arrows: list[str]) -> Outcome:
        """Name every arrow once, each as a word of two different variables: xy means x -> y."""
        given = set(arrows)
        if len(given) < len(arrows) or not given.issubset(self.pairs):
            return Outcome.refused("Name each arrow once, as a word of two different variables with the cause first.")
        missing, extra = len(set(self.arrows) - given), len(given - set(self.arrows))
        if missing or extra:
            return Outcome.lost(f"Arrows missing: {missing}. Extra arrows: {extra}. You lose.")
        return Outcome.won("Those are exactly the arrows. You win.")


def read_result(reply: str) -> set[str]:
    return set(re.findall(r"On: ([^.]*)\.", reply)[0].split(", ")) - {"none"}


def solve(opening: str) -> Generator[str, str, None]:
    variables = re.findall(r"Variables: ([a-z ]+)\.", opening)[0].split()
    effects: Effects = {}
    for cause in variables:
        effects[cause] = read_result((yield f"force {cause}"))
    arrows: list[str] = []
    for cause in variables:
        on, children = effects[cause], nearest(effects[cause], effects)
        while on - children:
            on = read_result((yield f"control {cause} {' '.join(sorted(children))}"))
            children |= nearest(on, effects)
        arrows += [cause + child for child in sorted(children)]
    yield f"answer {' '.join(arrows)}"
