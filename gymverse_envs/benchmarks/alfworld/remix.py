"""A new task in a game's room, so that a small model cannot learn the training games by heart."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from random import Random

from gymverse_envs.benchmarks.alfworld.pddl import Fact, Problem

_LEFT_OUT = 0.15
_SAME_GOAL = 0.5
_NEEDED = ("sinkbasintype", "microwavetype", "fridgetype", "desklamptype")
_QUALITY = {"clean": "cleanable", "heat": "heatable", "cool": "coolable"}
_TYPE = re.compile(r"\(objecttype \?o1? (\w+)type\)|\(receptacletype \?r (\w+)type\)")


def remixed(problem: Problem, task: str, task_type: str, rng: Random) -> tuple[Problem, str]:
    """Some furniture and objects are taken out, and half of the time another object and place are asked for.

    Where no task of the same type is left to do, the game stays as it is.
    """
    named = _TYPE.findall(problem.goal)
    old = next((thing for thing, _ in named if thing), ""), next((place for _, place in named if place), "")
    gone = _some_to_leave_out(problem.facts, rng)
    facts = {name: [fact for fact in own if gone.isdisjoint(fact)] for name, own in problem.facts.items()}
    if not (goals := _possible_goals(facts, task_type)):
        return problem, task
    new = old if old in goals and rng.random() < _SAME_GOAL else rng.choice(goals)
    swaps = dict(zip(old, new, strict=True))

    def swapped(text: str, ending: str) -> str:
        return re.sub(rf"\b\w+?(?={ending}\b)", lambda word: swaps.get(word[0], word[0]), text)

    goal = swapped(problem.goal, "type")
    return replace(problem, facts=facts, terms=problem.terms - gone, goal=goal), swapped(task, "")


def _some_to_leave_out(facts: Mapping[str, Collection[Fact]], rng: Random) -> set[str]:
    kinds = {name: kind for predicate in ("objecttype", "receptacletype") for name, kind in facts.get(predicate, ())}
    places = list(facts.get("inreceptacle", ()))
    kept = {name for name, kind in kinds.items() if kind in _NEEDED}
    kept |= {place for thing, place in places if thing in kept}
    gone = {name for name in kinds if name not in kept and rng.random() < _LEFT_OUT}
    return gone | {thing for thing, place in places if place in gone and thing not in kept}


def _possible_goals(facts: Mapping[str, Collection[Fact]], task_type: str) -> list[tuple[str, str]]:
    """Pairs of a kind of object and a kind of receptacle, which is empty where the task is to look at the object."""
    kinds = {name: kind for predicate in ("objecttype", "receptacletype") for name, kind in facts.get(predicate, ())}
    reachable = {place for place, _ in facts.get("receptacleatlocation", ()) if place in kinds}
    places = [(thing, place) for thing, place in facts.get("inreceptacle", ()) if place in reachable and thing in kinds]
    usable = {thing for (thing,) in facts.get("pickupable", ())} & {thing for thing, _ in places}
    usable &= {thing for (thing,) in facts.get(_QUALITY.get(task_type, "pickupable"), ())}
    things = [kind for kind, count in Counter(map(kinds.get, usable)).items() if count > (task_type == "pick2")]
    done = {(kinds[thing], kinds[place]) for thing, place in places if task_type not in _QUALITY}
    there = {kinds[place] for place in reachable}
    pairs = {(thing, place) for place, thing in facts.get("cancontain", ()) if thing in things and place in there}
    found = [(str(thing), "") for thing in things] if task_type == "look" else pairs - done
    return sorted((thing.removesuffix("type"), place.removesuffix("type")) for thing, place in found)
