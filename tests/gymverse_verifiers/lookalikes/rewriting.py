"""Ways to rewrite an environment's source."""

import ast
import re
import textwrap
from functools import partial
from typing import Any

_MIRRORED = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE, ast.Eq: ast.Eq, ast.NotEq: ast.NotEq}


def edited(source: str, edits: dict[str, str]) -> str:
    for old, new in edits.items():
        if old not in source:
            raise LookupError(f"The original has changed, and this edit needs new text: {old!r}")
        source = source.replace(old, new)
    return source


def with_nouns(source: str, nouns: str) -> str:
    """`nouns` is a text of old=new pairs. Each old one is a pattern, and a capital letter is kept."""
    for old, new in (pair.rsplit("=", 1) for pair in nouns.split()):
        source = re.sub(old, partial(_cased, new), source, flags=re.I)
    return source


def _cased(new: str, found: re.Match[str]) -> str:
    return new.title() if found[0].istitle() else new


def retold(source: str, name: str, rules: str) -> str:
    """With another name for the class, and other rules."""
    heading = f'class {name}(Task):\n    """{textwrap.fill(rules, 110)}"""'
    return re.sub(r'class \w+\(Task\):\n    """.*?"""', lambda _: heading, source, count=1, flags=re.DOTALL)


def restructured(source: str) -> str:
    """The same behaviour in another style."""
    return ast.unparse(ast.fix_missing_locations(_Restyle().visit(ast.parse(source))))


def redrawn(source: str) -> str:
    """With other instances from the same seeds, and longer turn limits."""
    source = re.sub(r"(def generate\(self, rng.*\n)", r"\1        rng = Random(rng.getrandbits(64))\n", source)
    return re.sub(
        r"turns=\(([\d, ]+)\)", lambda found: f"turns={tuple(int(old) + 3 for old in found[1].split(','))}", source
    )


class _Restyle(ast.NodeTransformer):
    """Mirrors comparisons, unrolls list comprehensions, names results, and turns early returns into branches."""

    def visit_Compare(self, node: Any) -> Any:
        self.generic_visit(node)
        if len(node.ops) > 1 or type(node.ops[0]) not in _MIRRORED:
            return node
        return ast.Compare(node.comparators[0], [_MIRRORED[type(node.ops[0])]()], [node.left])

    def visit_IfExp(self, node: Any) -> Any:
        self.generic_visit(node)
        return ast.IfExp(ast.UnaryOp(ast.Not(), node.test), node.orelse, node.body)

    def visit_Assign(self, node: Any) -> Any:
        self.generic_visit(node)
        if not isinstance(node.value, ast.ListComp) or len(node.value.generators) > 1:
            return node
        (loop,) = node.value.generators
        test = " and ".join(f"({ast.unparse(test)})" for test in loop.ifs) or "True"
        lines = (
            f"def gather():\n for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}:\n"
            f"  if {test}: yield {ast.unparse(node.value.elt)}\n{ast.unparse(node.targets[0])} = list(gather())"
        )
        return ast.parse(lines).body

    def visit_Return(self, node: Any) -> Any:
        self.generic_visit(node)
        return ast.parse(f"returned = {ast.unparse(node.value)}\nreturn returned").body if node.value else node

    def visit_FunctionDef(self, node: Any) -> Any:
        self.generic_visit(node)
        for place in reversed(range(len(node.body) - 1)):
            first, *rest = node.body[place:]
            if isinstance(first, ast.If) and not first.orelse and isinstance(first.body[-1], ast.Return):
                node.body[place:] = [ast.If(ast.UnaryOp(ast.Not(), first.test), rest, first.body)]
        return node
