"""The facts of a household, and queries over them.

A query is compiled once into a chain of joins. A row is a tuple with a value for each variable bound so far.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from gymverse_envs.benchmarks.alfworld.pddl import Fact, Literal, Unsupported

Row = tuple[str, ...]
_Join = Callable[["Facts", list[Row]], list[Row]]


class Facts(dict[tuple[str, tuple[int, ...]], dict[Any, list[Fact]]]):
    """Maps a predicate and the places of its known terms to an index, which is made when it is first asked for."""

    def __init__(self, true: Mapping[str, Collection[Fact]]) -> None:
        self.true = dict(true)
        self._indexed: dict[str, list[tuple[int, ...]]] = {}

    def __missing__(self, key: tuple[str, tuple[int, ...]]) -> dict[Any, list[Fact]]:
        predicate, places = key
        index = self[key] = {}
        self._indexed.setdefault(predicate, []).append(places)
        if facts := sorted(set(self.true.get(predicate, ()))):
            known = _getter(places)
            others = picker([place for place in range(len(facts[0])) if place not in places])
            for fact in facts:
                index.setdefault(known(fact), []).append(others(fact))
        return index

    def set(self, predicate: str, fact: Fact, holds: bool) -> bool:
        """Returns whether that changed anything."""
        facts = self.true.get(predicate, ())
        if (fact in facts) == holds:
            return False
        self.true[predicate] = [*facts, fact] if holds else [other for other in facts if other != fact]
        for places in self._indexed.pop(predicate, ()):
            del self[predicate, places]
        return True


class Query:
    """Extends a row for `known` in every way that meets the literals. They are joined in their order, by id."""

    def __init__(self, literals: Iterable[Literal], known: Sequence[str] = ()) -> None:
        self.variables = list(known)
        self._joins: list[_Join] = []
        self.predicates = set()
        for literal in literals:
            self.predicates.add(literal.predicate)
            for term in literal.terms:
                if not term.startswith("?") and term not in self.variables:
                    self._joins.append(_constant(term))
                    self.variables.append(term)
            self._joins.append(self._join(literal))

    def rows(self, facts: Facts, row: Row = ()) -> list[Row]:
        rows = [row]
        for join in self._joins:
            if not (rows := join(facts, rows)):
                break
        return rows

    def _join(self, literal: Literal) -> _Join:
        predicate, terms, positive = literal
        places = tuple(place for place, term in enumerate(terms) if term in self.variables)
        known = _getter([self.variables.index(terms[place]) for place in places])
        new = [term for term in terms if term not in self.variables]
        key = predicate, places
        if new and (predicate == "=" or not positive or len(set(new)) < len(new)):
            raise Unsupported(f"a variable that only `{predicate}` binds")
        if predicate == "=":
            return lambda facts, rows: [row for row in rows if (len(set(known(row))) == 1) == positive]
        self.variables += new

        def extend(facts: Facts, rows: list[Row]) -> list[Row]:
            index = facts[key]
            return [row + rest for row in rows for rest in index.get(known(row), ())]

        def keep(facts: Facts, rows: list[Row]) -> list[Row]:
            index = facts[key]
            return [row for row in rows if (known(row) in index) == positive]

        return extend if new else keep


def in_quick_order(literals: Sequence[Literal], agents: set[str]) -> list[Literal]:
    """Tests first, then facts about the agent, of which there are few, then those that share a known term."""
    known: set[str] = set()
    waiting, ordered = list(literals), []

    def rank(literal: Literal) -> int:
        new = {term for term in literal.terms if term.startswith("?")} - known
        if not new:
            return 0
        if not literal.positive or literal.predicate == "=":
            return 5
        return 1 if agents.intersection(literal.terms) else 4 if new.issuperset(literal.terms) else 2

    while waiting:
        ordered.append(min(waiting, key=rank))
        waiting.remove(ordered[-1])
        known.update(ordered[-1].terms)
    return ordered


def picker(places: Sequence[int]) -> Callable[[Row], Row]:
    """Like `itemgetter`, but always gives a tuple."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _getter(places: Sequence[int]) -> Callable[[Row], Any]:
    return itemgetter(*places) if places else picker(())


def _constant(value: str) -> _Join:
    return lambda facts, rows: [(*row, value) for row in rows]
