"""A game compiled for the native engine: the rules and wording that games share, and what is one game's own."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from random import Random

from gymverse_envs.benchmarks.alfworld.facts import Facts, Query, Row, in_quick_order, picker
from gymverse_envs.benchmarks.alfworld.games import damaged, read_game
from gymverse_envs.benchmarks.alfworld.pddl import (
    Case,
    Literal,
    Operator,
    Unsupported,
    read_domain,
    read_goal,
    read_problem,
)
from gymverse_envs.benchmarks.alfworld.remix import remixed
from gymverse_envs.benchmarks.alfworld.wording import Grammar
from gymverse_envs.benchmarks.files import Stamp
from gymverse_envs.core.errors import UsageError

_TASK_MARK = "\N{OBJECT REPLACEMENT CHARACTER}"
_TYPE_MARK = "a "
"""With a type's name, the predicate of the objects that have the type. No game can have a space in a predicate."""


class Action:
    def __init__(self, operator: Operator, types: set[str], grammar: Grammar) -> None:
        self.name, self.parameters = operator.name, operator.parameters
        self._ways = []
        for case in _possible(operator.cases, types):
            query = _query(case)
            idle = _idle_test(operator, case, query)
            self._ways.append((query, picker([query.variables.index(name) for name in self.parameters]), idle))
        self.reads = {predicate for query, _, _ in self._ways for predicate in query.predicates}
        self.effects = [
            (Query(condition, self.parameters), effect.predicate, _terms(effect, self.parameters), effect.positive)
            for condition, effect in operator.effects
        ]
        if self.name not in grammar.actions:
            raise Unsupported(f"the action {self.name}, which has no wording")
        self.command, self.feedback = (grammar.compile(text, self.parameters) for text in grammar.actions[self.name])

    def choices(self, facts: Facts) -> list[Row]:
        """The values of the parameters with which it can be done now."""
        return [pick(row) for query, pick, idle in self._ways for row in query.rows(facts) if not (idle and idle(row))]


class Rules:
    def __init__(self, domain: str, wording: str) -> None:
        operators, self.types, self.arities = read_domain(domain)
        grammar = Grammar(wording)
        self.changing = {effect.predicate for operator in operators for _, effect in operator.effects}
        self.changing |= {f"not_{predicate}" for predicate in self.changing}
        for operator in operators:
            grammar.compile(grammar.actions.get(operator.name, ("", ""))[0], operator.parameters)
        if grammar.predicates & self.changing:
            raise Unsupported("a command whose wording changes during play")
        self.actions = [Action(operator, self.types, grammar) for operator in operators]
        self.intro = grammar.compile("#intro#", ())
        self.reads = grammar.predicates.union(
            *(action.reads for action in self.actions),
            *(query.predicates for action in self.actions for query, *_ in action.effects),
        )


class Game:
    """All that does not change during an episode."""

    def __init__(self, path: Path, remix_seed: int | None = None) -> None:
        file = read_game(path)
        self.task_type = file.task_type
        try:
            self.task = file.task
            if not self.task or set(file.task_source) & set(';|"<>[]#{}'):
                raise Unsupported("the task's sentence")
            self.rules = rules = _rules(file.domain, file.grammar.replace(file.task_source, _TASK_MARK))
            problem = read_problem(file.problem, rules.arities)
            if remix_seed is not None:
                problem, self.task = remixed(problem, self.task, self.task_type, Random(remix_seed))
            self.goal, self.goal_queries = _goal(problem.goal, rules)
            self.reads = rules.reads.union(*(query.predicates for query in self.goal_queries))
            self.names = _names(problem.terms)
            self.facts = dict(problem.facts)
            for predicate in self.reads:
                if predicate.startswith(_TYPE_MARK):
                    self.facts[predicate] = [(name,) for name in problem.objects_of(predicate.removeprefix(_TYPE_MARK))]
            self.opening = rules.intro(Facts(self.facts), self.names, ()).replace(_TASK_MARK, self.task)
        except Unsupported as what:
            raise UsageError(
                f'The native engine does not understand {what}, in {path}. Play it with engine="reference".'
            ) from None
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise damaged(path, error) from None
        self.commands: dict[tuple[Action, Row], str] = {}
        """Those that have been spelled so far."""


@lru_cache(maxsize=128)
def load_game(stamp: Stamp, remix_seed: int | None) -> Game:
    return Game(stamp.path, remix_seed)


_rules = lru_cache(maxsize=8)(Rules)


@lru_cache(maxsize=1024)
def _goal(text: str, rules: Rules) -> tuple[list[Case], list[Query]]:
    cases = _possible(read_goal(text), rules.types)
    return cases, [_query(case) for case in cases]


def _possible(cases: list[Case], types: set[str]) -> list[Case]:
    """Nothing has a type that was never declared. A stray comma in ALFWorld's rule for `examine` makes one."""
    return [case for case in cases if all(kind in types for _, kind in case.variables)]


def _query(case: Case) -> Query:
    bound = {
        term for literal in case.literals if literal.positive and literal.predicate != "=" for term in literal.terms
    }
    loose = [(name, kind) for name, kind in case.variables if name not in bound]
    if any(kind == "object" for _, kind in loose):
        raise Unsupported("a variable that ranges over all objects")
    literals = [*case.literals, *(Literal(_TYPE_MARK + kind, (name,)) for name, kind in loose)]
    return Query(in_quick_order(literals, {name for name, kind in case.variables if kind == "agent"}))


def _terms(literal: Literal, variables: Iterable[str]) -> Callable[[Row], Row]:
    variables = list(variables)
    if not set(literal.terms) <= set(variables):
        raise Unsupported(f"a constant in the effect `{literal.predicate}`")
    return picker([variables.index(term) for term in literal.terms])


def _idle_test(operator: Operator, case: Case, query: Query) -> Callable[[Row], bool] | None:
    """The reference offers no action that only takes away a fact that it needs and adds the same one again.

    That is why one cannot go to a receptacle at the place where one stands.
    """
    if len(operator.effects) != 2 or any(condition for condition, _ in operator.effects):
        return None
    gone, added = sorted((effect for _, effect in operator.effects), key=lambda effect: effect.positive)
    if gone.positive or not added.positive or gone.predicate != added.predicate:
        return None
    if gone._replace(positive=True) not in case.literals:
        return None
    before, after = _terms(gone, query.variables), _terms(added, query.variables)
    return lambda row: before(row) == after(row)


def _names(ids: set[str]) -> dict[str, str]:
    """Each class is numbered downward in the order of its ids."""
    names = {}
    counts: dict[str, int] = {}
    for name in sorted(ids, reverse=True):
        kind, bar, _ = name.partition("_bar_")
        if bar:
            kind += "basin" if "basin" in name else ""
            counts[kind] = number = counts.get(kind, 0) + 1
            names[name] = f"{kind} {number}"
        else:
            names[name] = f"{name} "
    return names
