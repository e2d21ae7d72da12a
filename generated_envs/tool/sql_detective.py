"""SqlDetective: discover a data model, then write one query that honours all its notes.

Every instance can be won: one chain of live references leads from the amounts to the target, describing its tables is
free and shows every note that matters, and a single short query over them gives the total.
"""

import re
from collections.abc import Generator, Sequence
from itertools import pairwise
from random import Random
from typing import Any

from generated_envs.tool.read_only_sql import FUNCTIONS, QueryError, run_query
from gymverse_envs import Levels, Outcome, Task, Verbatim, command
from gymverse_envs.toolkit import first_names

Row = dict[str, Any]
FACTS = ("payments", "invoices", "charges", "fees", "sales", "refunds")
NOUNS = "accounts agents brands clients depots markets offices projects regions routes sites stores teams zones".split()
NOTES = {
    "revisions": "Before anything else, keep only the row with the highest rev of each id.",
    "void": "Rows whose state_id means 'void' in states do not count, and nothing belongs to anything through them.",
    "override": "Where the alt_ column is not NULL, it replaces the reference that has the same name without alt_.",
    "units": "A row's true amount is its amount times the factor of its unit_id in units.",
    "obsolete": "This table is obsolete. Nothing belongs to anything through it.",
}


def reference(table: str) -> str:
    return f"{table[:-1]}_id"


def lookup(column: str, values: Sequence[object]) -> list[Row]:
    return [{"id": number, column: value} for number, value in enumerate(values, 1)]


class SqlDetective(Task):
    """Answer a question about an SQLite database with one whole number. You may answer only once. A row belongs to the
    rows it refers to, and to all that those belong to. A table may have notes, which only describe shows: follow the
    notes of every table you rely on. A query is one SELECT, or has the form WITH a AS (SELECT ...), b AS (SELECT ...)
    SELECT ... Subqueries and UNION are not allowed. The limits are 2000 characters and 500000 steps.
    """

    levels = Levels(
        chain=(2, 2, 3, 3, 4, 4, 5, 6, 6, 7),
        others=(0, 7),
        rows=(20, 200),
        notes=(0, 1, 1, 2, 3, 4, 5, 6, 7, 9),
        queries=(6, 4),
        turns=(12, 30),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        nouns = rng.sample(NOUNS, level.chain - 1 + level.others)
        self.chain = [rng.choice(FACTS), *nouns[: level.chain - 1]]
        self.rows = {self.chain[-1]: lookup("name", first_names(rng, 4))}
        self.notes: dict[str, list[str]] = {table: [] for table in self.chain}
        lookups: dict[str, list[str]] = {table: [] for table in self.chain}  # side tables, each with the ids 1 to 4
        self.meanings = rng.sample(("void", "active", "checked", "new"), 4)
        self.factors = rng.sample((1, 5, 10, 12, 100, 1000), 4)
        slots = [(table, kind) for table in self.chain[:-1] for kind in ("revisions", "void", "override")]
        slots.append((self.chain[0], "units"))
        legends = {"void": ("states", "meaning"), "units": ("units", "factor")}
        for table, kind in sorted(rng.sample(slots, level.notes), key=slots.index):
            self.notes[table].append(kind)
            if kind in legends:
                legend, column = legends[kind]
                self.rows[legend] = lookup(column, self.meanings) if kind == "void" else lookup(column, self.factors)
                lookups[table].append(legend)
        for table in nouns[level.chain - 1 :]:
            place = rng.randrange(level.chain - 1)
            lookups[self.chain[place]].append(table)
            self.rows[table] = lookup("name", first_names(rng, 4))
            if rng.random() < 0.5:  # a false route towards the target
                self.notes[table], onward = ["obsolete"], reference(rng.choice(self.chain[place + 1 :]))
                self.rows[table] = [row | {onward: rng.randint(1, 4)} for row in self.rows[table]]
        target = rng.choice(self.rows[self.chain[-1]])
        self.target_name, inside = target["name"], [target["id"]]
        for parent, table in pairwise(reversed(self.chain)):
            notes = self.notes[table]
            one_ignored = [[note for note in notes if note != ignored] for ignored in notes]
            while True:  # until ignoring any one note changes what belongs to the target
                self.rows[table] = self.draw_rows(rng, table, parent, inside, lookups[table])
                kept = self.belonging(table, parent, inside, notes)
                if all(self.belonging(table, parent, inside, fewer) != kept for fewer in one_ignored):
                    break
            inside = [number for number, _ in kept]
        self.total = sum(amount for _, amount in kept)
        self.tables = sorted(self.rows)
        self.described: set[str] = set()
        self.budget = level.queries

    def draw_rows(self, rng: Random, table: str, parent: str, inside: list[int], lookups: list[str]) -> list[Row]:
        """Each id of the parent gets a row that survives every note, so that no branch of the chain is empty."""
        notes, link, is_fact = self.notes[table], reference(parent), table == self.chain[0]
        parents = sorted({row["id"] for row in self.rows[parent]})
        outside = [number for number in parents if number not in inside]
        pools: dict[str, Sequence[Any]] = {reference(other): range(1, 5) for other in lookups}
        pools[link] = inside * 2 * len(outside) + outside * 3 * len(inside)
        if "override" in notes:
            pools[f"alt_{link}"] = [value for number in pools[link] for value in (number, None)]
        if is_fact:
            pools["amount"] = range(1000, 10000)
        live = [code for code, meaning in enumerate(self.meanings, 1) if meaning != "void"]
        size, columns = self.level.rows if is_fact else len(parents) + 6, sorted(pools)
        rows: list[Row] = []
        for number in rng.sample(range(1, size + 1), size):
            for rev in sorted(rng.sample(range(1, 6), rng.randint(1, 3))) if "revisions" in notes else [0]:
                key: Row = {"id": number, "rev": rev} if rev else {"id": number}
                rows.append(key | {column: rng.choice(pools[column]) for column in columns})
            if parents:
                clean: Row = {link: parents.pop(), f"alt_{link}": None, "state_id": rng.choice(live)}
                rows[-1].update({column: value for column, value in clean.items() if column in pools})
        return rng.sample(rows, len(rows))

    def belonging(self, table: str, parent: str, inside: list[int], notes: list[str]) -> list[tuple[int, int]]:
        """The id and amount of each row that, under these notes, belongs to one of the given ids of the parent."""
        rows, link = self.rows[table], reference(parent)
        if "revisions" in notes:
            rows = list({row["id"]: row for row in sorted(rows, key=lambda row: row["rev"])}.values())
        return sorted(
            (row["id"], row.get("amount", 0) * (self.factors[row["unit_id"] - 1] if "units" in notes else 1))
            for row in rows
            if "void" not in notes or self.meanings[row["state_id"] - 1] != "void"
            if (("override" in notes and row[f"alt_{link}"]) or row[link]) in inside
        )

    def goal(self) -> str:
        return (
            f"SQL functions allowed: {', '.join(FUNCTIONS)}.\nTables: {', '.join(self.tables)}.\nWhat is the total "
            f"amount of the {self.chain[0]} that belong to the {self.chain[-1][:-1]} named '{self.target_name}'?"
        )

    def go_on(self, text: str) -> Outcome:
        return Outcome(text, len(self.described.intersection(self.chain)) / len(self.chain))

    @command("describe {table}", table="tables")
    def describe(self, table: str) -> Outcome:
        """See a table's columns, references and notes."""
        self.described.add(table)
        columns = [re.sub(r"^(?:alt_)?(\w+)_id$", r"\g<0> -> \1s.id", column) for column in self.rows[table][0]]
        notes = "".join(f"\nNote: {NOTES[kind]}" for kind in self.notes.get(table, []))
        return self.go_on(f"Table {table}, {len(self.rows[table])} rows: {', '.join(columns)}.{notes}")

    @command("sql {query}", cost=1, query=lambda task, rng: f"SELECT * FROM {rng.choice(task.tables)}")
    def sql(self, query: Verbatim) -> Outcome:
        """Run a query and see up to 5 rows."""
        tables = {name: (list(rows[0]), [list(row.values()) for row in rows]) for name, rows in self.rows.items()}
        try:
            columns, found = run_query(tables, query, most_rows=6)
        except QueryError as error:
            return Outcome.refused(f"The query failed: {error}.")
        text = "\n".join(" | ".join("NULL" if v is None else str(v) for v in line) for line in [columns, *found[:5]])
        more = "\n(More is not shown.)" if len(found) > 5 or len(text) > 1000 else ""
        return self.go_on(text[:1000] + more if found else f"{text[:1000]}\n(No rows.)")

    @command("answer {number}", number=lambda _, rng: rng.randint(1000, 500_000))
    def answer(self, number: int) -> Outcome:
        """Give the total."""
        return Outcome.won("Right. You win.") if number == self.total else Outcome.lost("Wrong total. You lose.")


def solve(opening: str) -> Generator[str, str, None]:
    fact, noun, name = re.findall(r"of the (\w+) that belong to the (\w+) named '(\w+)'", opening)[0]
    texts: dict[str, str] = {}
    routes = [[fact]]
    for route in routes:  # grows as references are found
        if (table := route[-1]) not in texts:
            texts[table] = yield f"describe {table}"
            if table == f"{noun}s":
                break
            if NOTES["obsolete"] not in texts[table]:
                routes.extend([[*route, parent] for parent in re.findall(r"-> (\w+)\.id", texts[table])])
    steps = [f"my_{noun}s AS (SELECT * FROM {noun}s WHERE name = '{name}')"]
    for parent, table in pairwise(reversed(route)):
        link = f"t.{reference(parent)}"
        if NOTES["override"] in texts[table]:
            link = f"coalesce(t.alt_{reference(parent)}, {link})"
        joins = f"JOIN my_{parent} p ON p.id = {link}"
        if NOTES["revisions"] in texts[table]:
            steps.append(f"last_{table} AS (SELECT id, max(rev) AS rev FROM {table} GROUP BY id)")
            joins += f" JOIN last_{table} l ON l.id = t.id AND l.rev = t.rev"
        if NOTES["void"] in texts[table]:
            joins += " JOIN states s ON s.id = t.state_id AND s.meaning != 'void'"
        steps.append(f"my_{table} AS (SELECT t.* FROM {table} t {joins})")
    scaled, units = (" * factor", " JOIN units u ON u.id = unit_id") if NOTES["units"] in texts[fact] else ("", "")
    reply = yield f"sql WITH {', '.join(steps)} SELECT sum(amount{scaled}) AS total FROM my_{fact}{units}"
    yield "answer " + re.findall(r"total\s+(\d+)", reply)[0]
