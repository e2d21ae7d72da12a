"""What is left of a source file without the names and texts that its author chose."""

import ast
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from gymverse_envs import Outcome
from gymverse_envs.core import digest
from gymverse_verifiers.syntax import parse

_RUN = 6
_LIBRARY_METHODS = {name for kind in (str, int, list, set, Counter, deque, Random, Outcome) for name in dir(kind)}
_UNREAD_FIELDS = ("annotation", "returns", "ctx")
_NAME, _NUMBER = "name:", "number:"


@dataclass(frozen=True)
class Structure:
    """Every part is empty if there is no source."""

    runs: frozenset[tuple[str, ...]] = frozenset()
    """Short runs of the syntax tree's nodes, many of which outlast a change of style."""
    logic: str = ""
    """A digest of all but the solver, the texts and the numbers."""
    numbers: str = ""
    """A digest of those numbers."""
    knobs: str = ""
    """A digest of the numbers in its `Levels` alone."""


def structure_of(source: str) -> Structure:
    try:
        tree = parse(source)
        own = _own_names(tree)
        parts = [node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]
        words = {part: list(_words(part, own)) for top in parts for part in _members(top)}
        played = [words[part] for top in _without_solver(parts) for part in _members(top)]
    except (SyntaxError, RecursionError):
        return Structure()
    if not any(played):
        return Structure()
    blanked = [[word.partition(":")[0] for word in part] for part in words.values()]
    knobs = [part for part in played if "Levels" in part]
    return Structure(
        frozenset(tuple(part[at : at + _RUN]) for part in blanked for at in range(len(part) - _RUN + 1)),
        digest(sorted(_numbered(part) for part in played if part and part not in knobs)),
        digest(sorted(numbers for part in played if (numbers := _numbers(part)))),
        digest(map(_numbers, knobs)) if knobs else "",
    )


def _members(node: ast.stmt) -> list[ast.AST]:
    return [*node.bases, *node.body] if isinstance(node, ast.ClassDef) else [node]


def _bound_by(node: ast.AST) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.arg):
        return {node.arg}
    return {node.id} if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) else set()


def _own_names(tree: ast.AST) -> set[str]:
    return {name for node in ast.walk(tree) for name in _bound_by(node)}


def _without_solver(parts: list[ast.stmt]) -> list[ast.stmt]:
    """Leave out `solve`, and what nothing else leads to."""
    binds = {part: _bound_by(part) or _own_names(part) for part in parts}
    uses = {part: {node.id for node in ast.walk(part) if isinstance(node, ast.Name)} for part in parts}

    def reached(found: list[ast.stmt]) -> set[ast.stmt]:
        for part in found:
            found += [other for other in parts if other not in found and binds[other] & uses[part]]
        return set(found)

    solver = reached([part for part in parts if "solve" in binds[part]])
    kept = reached([part for part in parts if part not in solver or (isinstance(part, ast.ClassDef) and part.bases)])
    return [part for part in parts if part in kept]


def _words(node: ast.AST, own: set[str], is_called: bool = False) -> Iterator[str]:
    """The nodes in order. Python's names and imported ones stay, and what may be blanked follows a colon."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Assign([ast.Name("revision")]):
            return
        case ast.JoinedStr(values):
            yield "text"
            for value in values:
                yield from _words(value, own) if isinstance(value, ast.FormattedValue) else ()
            return
        case ast.Constant(str()):
            yield "text"
        case ast.Constant(value):
            yield str(value) if value is None or isinstance(value, bool) else f"{_NUMBER}{value!r}"
        case ast.Name(name):
            yield _NAME + name if name in own else name
        case ast.Attribute(owner, name):
            is_ours = isinstance(owner, ast.Name) and owner.id == "self"
            is_library = is_called and name in _LIBRARY_METHODS and not is_ours
            yield f".{name}" if is_library else f".{_NAME}{'self.' * is_ours}{name}"
        case ast.arg(name):
            yield _NAME + name
        case ast.AnnAssign():
            yield "Assign"
        case _:
            yield type(node).__name__
    for field, value in ast.iter_fields(node):
        for child in () if field in _UNREAD_FIELDS else value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from _words(child, own, field == "func")
        if field in ("body", "orelse") and value:
            yield "end"


def _numbered(words: list[str]) -> list[str]:
    """Names are numbered as they appear, so that to use one variable in place of another counts as a change."""
    order: dict[str, int] = {}
    return [str(order.setdefault(word, len(order))) if _NAME in word else word.partition(":")[0] for word in words]


def _numbers(words: list[str]) -> list[str]:
    return [word for word in words if word.startswith(_NUMBER)]
