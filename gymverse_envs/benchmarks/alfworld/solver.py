"""A solver that reads only the observations. It searches the likeliest places first, and carries on from any move."""

import re
from collections.abc import Mapping
from random import Random

Odds = Mapping[str, Mapping[str, float]]
"""By kind of object and kind of receptacle: the chance of finding one there, for each turn spent looking."""

APPLIANCES = {"clean": "sinkbasin", "heat": "microwave", "cool": "fridge"}
_NAME = re.compile(r"\b[a-z]+ \d+\b")
_PLACING_TASK = re.compile(
    r"(?:(clean|heat|cool) some|put a (clean|hot|cool)|(?:put|find) (two)|put (?:a|some)) (\w+)"
    r"(?: and put (?:it|them))? (?:in|on) (?:an? |the )?(\w+)"
)
_LOOKING_TASK = re.compile(r"(?:look at|examine the) (\w+) (?:under|with) the (\w+)")
_CONTENTS = re.compile(r"(?:On the (\w+ \d+)|The (\w+ \d+) is open\. In it), you see ([^.]*)\.")
_SHUT = re.compile(r"The (\w+ \d+) is closed|You close the (\w+ \d+)")
_HANDLED = re.compile(r"You (pick up|put|move|clean|heat|cool) the (\w+ \d+) \S+ the (\w+ \d+)")


def kind_of(name: str) -> str:
    return name.partition(" ")[0]


class Memory:
    """What the observations have shown so far."""

    def __init__(self, room: str) -> None:
        self.receptacles: list[str] = _NAME.findall(room)
        self.contents: dict[str, list[str]] = {}
        self.closed: set[str] = set()
        self.within_reach: list[str] = []
        self.held = self.taken_from = ""
        self.treatments: dict[str, set[str]] = {}
        self.placed: dict[str, str] = {}
        self.refused: set[str] = set()
        """The commands that were refused since anything last happened."""
        self.placing = "put {} in/on {}"

    def see(self, command: str, observation: str) -> None:
        goal = command.removeprefix("go to ") if command.startswith("go to ") else ""
        if observation.startswith("Nothing happens"):
            self.refused.add(command)
            if goal in self.receptacles and goal not in self.within_reach:  # the two share a spot
                self.within_reach.append(goal)
            return
        self.refused.clear()
        if goal:
            self.within_reach = [goal]
            if observation.startswith(f"You arrive at {goal}"):  # the older wording names a location here
                self.placing = "move {} to {}"
        if shown := _CONTENTS.search(observation):
            self.contents[receptacle := shown[1] or shown[2]] = _NAME.findall(shown[3])
            self.closed.discard(receptacle)
        elif shut := _SHUT.search(observation):
            self.closed.add(shut[1] or shut[2])
        elif handled := _HANDLED.match(observation):
            self._handle(*handled.groups())

    def _handle(self, verb: str, thing: str, receptacle: str) -> None:
        if verb == "pick up":
            self.held, self.taken_from = thing, receptacle
            self.placed.pop(thing, None)
            self.contents[receptacle] = [other for other in self.contents.get(receptacle, ()) if other != thing]
        elif verb in APPLIANCES:
            undone = set() if verb == "clean" else {"heat", "cool"}
            self.treatments[thing] = self.treatments.get(thing, set()) - undone | {verb}
        else:
            self.held, self.placed[thing] = "", receptacle
            self.contents.setdefault(receptacle, []).append(thing)


class HouseholdSolver:
    def __init__(self, odds: Odds) -> None:
        self._odds = odds
        self._last = ""

    def __call__(self, observation: str, played: str | None = None) -> str:
        if self._last:
            self._memory.see(self._last if played is None else played, observation)
        else:
            self._read_opening(observation)
        self._last = self._choose()
        return self._last

    def likely_mistake(self, rng: Random) -> str:
        """As small models err: to take what is not here, to go where they are, or to a place that the room lacks."""
        here, number = "".join(self._memory.within_reach[-1:]), rng.randint(1, 3)
        kind = rng.choice([*self._odds.get(self._wanted, ()), *map(kind_of, self._memory.receptacles)])
        taking = f"take {self._wanted} {number} from {here}"
        at_hand = (
            [f"use {self._target} 1" if self._wants_light else f"open {here}"] if self._memory.held else [taking] * 3
        )
        return rng.choice([f"go to {kind} {number}", *([f"go to {here}", *at_hand] if here else [])])

    def _read_opening(self, opening: str) -> None:
        room, _, task = opening.partition("Your task is to: ")
        self._memory = Memory(room)
        self._treatment, self._wants_two, self._wants_light = "", False, False
        if looking := _LOOKING_TASK.match(task):
            self._wants_light, self._wanted, self._target = True, looking[1], looking[2]
        elif placing := _PLACING_TASK.match(task):
            self._treatment = (placing[1] or placing[2] or "").replace("hot", "heat")
            self._wants_two, self._wanted, self._target = bool(placing[3]), placing[4], placing[5]
        else:
            raise RuntimeError(f"The solver knows only ALFWorld's templated tasks, and not {task!r:.100}.")

    def _choose(self) -> str:
        memory, held = self._memory, self._memory.held
        if not held:
            return self._find(self._wanted, "take {} from {}", self._delivered_to())
        if kind_of(held) != self._wanted:
            return self._put_down([memory.taken_from, *memory.receptacles])
        if self._wants_light:
            return self._find(self._target, "use {}")
        if self._treatment and self._treatment not in memory.treatments.get(held, ()):
            appliance = self._nearest(APPLIANCES[self._treatment])[0]
            return f"{self._treatment} {held} with {appliance}" if self._reaches(appliance) else f"go to {appliance}"
        return self._put_down([*filter(None, [self._delivered_to()]), *self._nearest(self._target)])

    def _find(self, kind: str, using: str, leaving: str = "") -> str:
        """Use one that has been seen, unless it lies in `leaving`. Otherwise look in the next place."""
        memory = self._memory
        for place in dict.fromkeys([*memory.within_reach, *memory.contents]):
            for thing in memory.contents.get(place, ()) if place != leaving else ():
                if kind_of(thing) == kind and using.format(thing, place) not in memory.refused:
                    return self._at(place, using.format(thing, place))
        odds = self._odds.get(kind, {})
        unseen = [place for place in memory.receptacles if place not in memory.contents]
        if not unseen:
            return "look"
        place = max(unseen, key=lambda place: odds.get(kind_of(place), 0.0))
        return self._at(place, f"examine {place}")

    def _put_down(self, places: list[str]) -> str:
        memory = self._memory
        for place in places:
            if (command := memory.placing.format(memory.held, place)) not in memory.refused:
                return self._at(place, command)
        return "look"

    def _at(self, place: str, command: str) -> str:
        """The command, or the next step towards standing at the open receptacle."""
        if not self._reaches(place):
            return f"go to {place}"
        if place in self._memory.closed:
            return f"open {place}"
        return command if place in self._memory.contents else f"examine {place}"

    def _reaches(self, place: str) -> bool:
        return place in self._memory.within_reach

    def _nearest(self, kind: str) -> list[str]:
        """The receptacles of a kind: those within reach, then the others by their number."""
        found = [place for place in reversed(self._memory.receptacles) if kind_of(place) == kind]
        return sorted(found, key=lambda place: not self._reaches(place))

    def _delivered_to(self) -> str:
        """Where the first of two objects has been put, if it has."""
        placed = self._memory.placed.items() if self._wants_two else ()
        wanted = self._wanted, self._target
        return next((place for thing, place in placed if (kind_of(thing), kind_of(place)) == wanted), "")
