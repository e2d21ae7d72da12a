"""Compile a game's grammar into functions that write its commands and its feedback."""

import json
import re
from collections.abc import Callable, Mapping, Sequence

from gymverse_envs.benchmarks.alfworld.facts import Facts, Query, Row
from gymverse_envs.benchmarks.alfworld.pddl import Literal, Unsupported

Names = Mapping[str, str]
Writer = Callable[[Facts, Names, Row], str]

_BLOCK = re.compile(r'grammar\s*::\s*"""(.*?)"""\s*;', re.DOTALL)
_ACTION = re.compile(r'action\s+([\w/-]+)\s*\{\s*template\s*::\s*"([^"]*)"\s*;\s*feedback\s*::\s*"([^"]*)"\s*;\s*\}')
_COMMENT_LINE = re.compile(r"^\s*#.*", re.MULTILINE)
_PART = re.compile(
    r'(?P<text>[^;|"<>\[\]#{}]+)|#(?P<symbol>[^#]+)#|\{(?P<value>[^|{}#]+)\}'
    r"|\[\{(?P<item>[^|{}]+)\|(?P<given>[^|{}]+)\}\]|(?P<other>.)"
)
_ATOM = re.compile(r"\s*(\w+)\(([\w\s:,]*)\)\s*")
_FIELD = re.compile(r"(\w+)(?:\.name(?: or \1\.id)?)?")
_ARTICLE = re.compile(r"\w+\.(indefinite|definite)")
_MOST_DEPTH = 12


class Grammar:
    def __init__(self, text: str) -> None:
        self._rules: dict[str, list[dict[str, str]]] = {}
        for block in _BLOCK.findall(text):
            self._rules.update(json.loads(_COMMENT_LINE.sub("", block)))
        rest = _COMMENT_LINE.sub("", _BLOCK.sub("", text))
        self.actions = {name.lower(): (command, feedback) for name, command, feedback in _ACTION.findall(rest)}
        """The templates of each action's command and feedback."""
        if unread := _ACTION.sub("", rest).strip():
            raise Unsupported(f"the grammar from `{unread[:40]}`")
        self.predicates: set[str] = set()
        """Those that the templates compiled so far look at."""

    def compile(self, template: str, variables: Sequence[str], depth: int = 0) -> Writer:
        """The writer takes a row with a value for each of `variables`."""
        if depth > _MOST_DEPTH:
            raise Unsupported("a rule of the grammar that refers to itself")
        writers = []
        for part in _PART.finditer(template):
            if part["text"]:
                writers.append(_text(part["text"]))
            elif part["symbol"]:
                writers.append(self._symbol(part["symbol"], variables, depth + 1))
            elif part["value"]:
                writers.append(_value(part["value"], variables))
            elif part["item"]:
                writers.append(self._list(part["item"].strip(), part["given"], variables, depth + 1))
            else:
                raise Unsupported(f"the grammar's `{template[:60]}`")
        return _joined(writers)

    def _symbol(self, symbol: str, variables: Sequence[str], depth: int) -> Writer:
        """The first rule whose condition holds. The reference drops white space from a rule's start."""
        options = [
            (
                self._query(rule["condition"], variables) if rule.get("condition") else None,
                self.compile(re.sub(r"^\s*\n", "", rule["rhs"]), variables, depth),
            )
            for rule in self._rules[symbol]
        ]
        if options[-1][0] is not None:
            raise Unsupported(f"#{symbol}#, whose last rule has a condition")
        if len(options) == 1:
            return options[0][1]

        def write(facts: Facts, names: Names, row: Row) -> str:
            return next(writer for query, writer in options if not query or query.rows(facts, row))(facts, names, row)

        return write

    def _list(self, item: str, given: str, variables: Sequence[str], depth: int) -> Writer:
        query = self._query(given, variables)
        write_item = self.compile(item if item.startswith("#") else f"{{{item}}}", query.variables, depth)
        empty, comma, last = (
            self._symbol(name, (), depth)(Facts({}), {}, ())
            for name in ("list_empty", "list_separator", "list_last_separator")
        )

        def write(facts: Facts, names: Names, row: Row) -> str:
            items = [write_item(facts, names, found) for found in query.rows(facts, row)]
            return f"{comma.join(items[:-1])}{last}{items[-1]}" if len(items) > 1 else items[0] if items else empty

        return write

    def _query(self, text: str, variables: Sequence[str]) -> Query:
        literals = []
        for part in text.split("&"):
            if not (atom := _ATOM.fullmatch(part)):
                raise Unsupported(f"the grammar's condition `{text[:60]}`")
            terms = tuple(f"?{term.partition(':')[0].strip()}" for term in atom[2].split(","))
            literals.append(Literal(atom[1], terms))
        query = Query(literals, variables)
        self.predicates |= query.predicates
        return query


def _value(expression: str, variables: Sequence[str]) -> Writer:
    form, places = "", []
    for term in map(str.strip, expression.split("+")):
        if (field := _FIELD.fullmatch(term)) and f"?{field[1]}" in variables:
            form += "%s"
            places.append(variables.index(f"?{field[1]}"))
        elif article := _ARTICLE.fullmatch(term):
            form += "a" if article[1] == "indefinite" else "the"
        elif re.fullmatch(r"'[^'\\%]*'", term):
            form += term[1:-1]
        else:
            raise Unsupported(f"the grammar's expression `{expression[:60]}`")
    if len(places) == 1:
        (place,) = places
        return lambda facts, names, row: form % names[row[place]]
    return lambda facts, names, row: form % tuple(names[row[place]] for place in places)


def _text(text: str) -> Writer:
    return lambda facts, names, row: text


def _joined(writers: Sequence[Writer]) -> Writer:
    if len(writers) == 1:
        return writers[0]
    return lambda facts, names, row: "".join([writer(facts, names, row) for writer in writers])
