"""Read the part of PDDL that ALFWorld uses. Whatever lies outside it raises `Unsupported`."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import count, product, takewhile
from typing import Any, NamedTuple

Fact = tuple[str, ...]
Tree = list[Any]

_COMMENT = re.compile(";.*")
_FUNCTION_VALUE = re.compile(r"\(\s*=\s*\([^()]*\)\s*\d+\s*\)")
_SECTIONS = ("domain", ":requirements", ":types", ":predicates", ":functions", ":action")


class Unsupported(Exception):
    """The native engine does not understand something in a game."""


class Literal(NamedTuple):
    predicate: str
    terms: tuple[str, ...]
    positive: bool = True


class Case(NamedTuple):
    """One way to meet a condition: values for some typed variables under which all the literals hold."""

    variables: tuple[tuple[str, str], ...] = ()
    literals: tuple[Literal, ...] = ()


@dataclass(frozen=True)
class Operator:
    name: str
    parameters: tuple[str, ...]
    cases: list[Case]
    effects: list[tuple[tuple[Literal, ...], Literal]]
    """Each with the literals that must hold for it to apply."""


class Runs(Collection[Fact]):
    """The facts about one predicate, still as the file's words. Most predicates are not asked about at a reset."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.words: list[str] = []

    def __iter__(self) -> Iterator[Fact]:
        columns = [self.words[place :: self.width] for place in range(1, self.width)]
        return zip(*columns, strict=True) if columns else iter([()] * len(self))

    def __len__(self) -> int:
        return len(self.words) // self.width

    def __contains__(self, fact: object) -> bool:
        return fact in list(self)


@dataclass(frozen=True)
class Problem:
    objects: str
    """The declarations, unread: only those of a few types are ever needed."""
    facts: Mapping[str, Collection[Fact]]
    terms: set[str]
    """All that occur in the facts."""
    goal: str

    def objects_of(self, kind: str) -> list[str]:
        mentions = [*re.finditer(rf"{re.escape(kind)}(?!\S)", self.objects)]
        words = self.objects[: mentions[-1].end()].split() if mentions else []
        return [name for name, declared in _typed(words) if declared == kind]


def read_domain(text: str) -> tuple[list[Operator], set[str], dict[str, int]]:
    """The operators, the names of the types, and how many terms each predicate takes."""
    operators, types, arities = [], {"object"}, {}
    for head, *body in _tree(_COMMENT.sub("", text.lower()))[1:]:
        if head not in _SECTIONS or (head == ":types" and "-" in body):
            raise Unsupported(f"the domain's {head}")
        if head == ":types":
            types.update(body)
        elif head == ":predicates":
            arities = {name: len(_typed(terms)) for name, *terms in body}
        elif head == ":action":
            parts = dict(zip(body[1::2], body[2::2], strict=True))
            parameters = _typed(parts[":parameters"])
            cases = [Case(parameters + case.variables, case.literals) for case in _cases(parts[":precondition"])]
            effects = list(_effects(parts[":effect"], ()))
            operators.append(Operator(body[0], tuple(name for name, _ in parameters), cases, effects))
    return operators, types, arities


def read_problem(text: str, arities: dict[str, int]) -> Problem:
    """The facts are split rather than parsed, since this is most of the work of a reset."""
    text = text.lower()
    if ";" in text:
        text = _COMMENT.sub("", text)
    head, rest = text.split("(:init")
    initial, goal = rest.split("(:goal")
    if "=" in initial:
        initial = _FUNCTION_VALUE.sub("", initial)
    words = initial.replace("(", " ").replace(")", " ").split()
    facts: dict[str, Runs] = {}
    start = 0
    while start < len(words):  # facts about one predicate come in runs
        if (predicate := words[start]) not in arities:
            raise (
                Unsupported("a negative initial fact")
                if predicate == "not"
                else ValueError(f"{predicate} is no predicate.")
            )
        width = arities[predicate] + 1
        length = len(list(takewhile(predicate.__eq__, words[start::width])))
        facts.setdefault(predicate, Runs(width)).words += words[start : start + length * width]
        start += length * width
    if not sum(map(len, facts.values())) == initial.count("(") == initial.count(")") - 1:
        raise ValueError("The initial facts do not fit their brackets or the domain.")
    return Problem(
        head.partition("(:objects")[2].partition(")")[0], facts, set(words).difference(facts), " ".join(goal.split())
    )


def read_goal(text: str) -> list[Case]:
    """`text` runs from the goal's condition to the end of the problem."""
    return _cases(_tree(f"(({text}")[0][0])


def _tree(text: str) -> Tree:
    stack: list[Tree] = [[]]
    for token in text.replace("(", " ( ").replace(")", " ) ").split():
        if token == "(":
            stack.append([])
            stack[-2].append(stack[-1])
        elif token == ")":
            stack.pop()
        else:
            stack[-1].append(token)
    if len(stack) != 1:
        raise ValueError("Its brackets do not match.")
    return stack[0][0]


def _typed(words: list[str]) -> tuple[tuple[str, str], ...]:
    pairs, kind = [], "object"
    for place in reversed(range(len(words))):
        if place and words[place - 1] == "-":
            kind = words[place]
        elif words[place] != "-":
            pairs.append((words[place], kind))
    return tuple(reversed(pairs))


def _cases(tree: Tree, names: dict[str, str] | None = None, serial: Iterator[int] | None = None) -> list[Case]:
    """Disjunctive normal form. Quantified variables are renamed, since two quantifiers may use one name."""
    names, serial = names or {}, serial or count()
    head, *body = tree or ["and"]
    if head == "and":
        return [
            Case(sum((case.variables for case in cases), ()), sum((case.literals for case in cases), ()))
            for cases in product(*(_cases(part, names, serial) for part in body))
        ]
    if head == "or":
        return [case for part in body for case in _cases(part, names, serial)]
    if head == "exists":
        fresh = {name: f"{name}#{next(serial)}" for name, _ in _typed(body[0])}
        variables = tuple((fresh[name], kind) for name, kind in _typed(body[0]))
        return [Case(variables + case.variables, case.literals) for case in _cases(body[1], names | fresh, serial)]
    literal = _literal(tree)
    return [Case((), (literal._replace(terms=tuple(names.get(term, term) for term in literal.terms)),))]


def _literal(tree: Tree) -> Literal:
    head, *terms = tree[1] if tree[0] == "not" else tree
    if not all(isinstance(term, str) for term in terms):
        raise Unsupported(f"`{head}` in this place")
    return Literal(head, tuple(terms), tree[0] != "not")


def _effects(tree: Tree, condition: tuple[Literal, ...]) -> Iterator[tuple[tuple[Literal, ...], Literal]]:
    if tree[0] == "and":
        for part in tree[1:]:
            yield from _effects(part, condition)
    elif tree[0] == "when":
        (case, *others) = _cases(tree[1])
        if others or case.variables:
            raise Unsupported("`or` or `exists` in the condition of an effect")
        yield from _effects(tree[2], condition + case.literals)
    elif tree[:2] != ["increase", ["total-cost"]]:
        yield condition, _literal(tree)
