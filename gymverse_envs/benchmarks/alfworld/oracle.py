"""Winning commands for the six task types. They go straight to what is needed, and are tried before they are given."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from gymverse_envs.benchmarks.alfworld.household import Household
from gymverse_envs.benchmarks.alfworld.rules import Game

_TREATMENTS = {
    "clean": ("cleanobject", "sinkbasintype"),
    "heat": ("heatobject", "microwavetype"),
    "cool": ("coolobject", "fridgetype"),
}


class _Stuck(Exception):
    """The move that a plan needs is not admissible."""


def plan(game: Game) -> list[str]:
    """Empty if no plan was found."""
    for objects, target in _choices(game):
        walk = _Walk(game)
        try:
            for thing in objects:
                walk.deliver(thing, target)
        except _Stuck:
            pass
        if walk.household.won:
            return walk.commands
    return []


def _choices(game: Game) -> Iterator[tuple[Sequence[str], str]]:
    """The objects to fetch and the receptacle or lamp to bring them to. Those that lie in the open come first."""
    literals = game.goal[0].literals if game.goal else ()
    toggled = {literal.terms[0] for literal in literals if literal.predicate == "istoggled"}
    things: list[str] = []
    targets: list[str] = []
    for predicate, terms, _ in literals:
        if predicate in ("objecttype", "receptacletype"):
            found = _having(game, predicate, terms[1])
            if predicate == "receptacletype" or terms[0] in toggled:
                targets = found
            else:
                things = found
    closed = {fact[0] for fact in game.facts.get("openable", ())}
    in_the_open = {thing for thing, holder in game.facts.get("inreceptacle", ()) if holder not in closed}
    things.sort(key=lambda thing: thing not in in_the_open)
    targets.sort(key=lambda target: target in closed)
    return product(combinations(things, 2 if game.task_type == "pick2" else 1), targets)


def _having(game: Game, predicate: str, value: str) -> list[str]:
    return sorted(subject for subject, other in game.facts.get(predicate, ()) if other == value)


class _Walk:
    def __init__(self, game: Game) -> None:
        self.household = Household(game)
        self.commands: list[str] = []
        self._game = game

    def deliver(self, thing: str, target: str) -> None:
        task_type = self._game.task_type
        if task_type in ("pick", "pick2") and target in self._holders(thing):
            return
        holder = self._reach(self._holders(thing), opening=True)
        self._must("pickupobject", o=thing, r=holder)
        if task_type in _TREATMENTS:
            action, appliance = _TREATMENTS[task_type]
            self._must(action, o=thing, r=self._reach(_having(self._game, "receptacletype", appliance)))
        if task_type == "look":
            self._reach(self._holders(target))
            self._must("toggleobject", o=target)
        else:
            self._must("putobject", o=thing, r=self._reach([target], opening=True))

    def _holders(self, thing: str) -> list[str]:
        return sorted(holder for held, holder in self.household.facts.true.get("inreceptacle", ()) if held == thing)

    def _reach(self, receptacles: Sequence[str], opening: bool = False) -> str:
        """Where there is no way to go to a receptacle, one stands there already."""
        if not receptacles:
            raise _Stuck
        self._try("gotolocation", r=receptacles[0])
        if opening:
            self._try("openobject", r=receptacles[0])
        return receptacles[0]

    def _must(self, name: str, **wanted: str) -> None:
        if not self._try(name, **wanted):
            raise _Stuck

    def _try(self, name: str, **wanted: str) -> bool:
        if self.household.won:
            raise _Stuck
        needed = {(f"?{parameter}", value) for parameter, value in wanted.items()}
        for command, (action, row) in self.household.moves.items():
            if action.name == name and needed.issubset(zip(action.parameters, row, strict=True)):
                self.commands.append(command)
                self.household.do(command)
                return True
        return False
