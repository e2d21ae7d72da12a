"""SqlDetective: discover a data model, then write one query that honours all its notes.

Every instance can be won: one chain of live references leads from the amounts to the target, describing its tables is
free and shows every note that matters, and a single short query over them gives the total.

Only the notes say what to do. Each kind has several versions, which come with the same columns and the same sort of
data but give different results. An obsolete table has the references, columns and kinds of note of a live one.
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
OBSOLETE = "This table is obsolete. Nothing belongs to anything through it."
NOTES = {
    "revisions": "Before anything else, keep only the row with the {} rev of each id.",
    "void": "Rows whose state_id means '{}' in states do not count, and nothing belongs to anything through them.",
    "override": "An alt_ column that is not NULL {} the reference that has the same name without alt_.",
    "units": "A row's true amount is its amount times the {} of its unit_id in units.",
}
VERSIONS = {
    "revisions": ("highest", "lowest"),
    "void": ("filed", "held", "moved", "parked"),
    "override": ("replaces", "is to be ignored in favour of"),
    "units": ("bulk", "gross", "net", "spot"),
}
LINKING_IDS = 12  # in each table between the amounts and the target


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

    revision = 2
    levels = Levels(
        chain=(2, 2, 3, 3, 4, 4, 5, 6, 6, 7),
        obsolete=(0, 0, 1, 1, 2, 2, 3, 4, 5, 6),
        rows=(20, 200),
        notes=(1, 2, 2, 3, 4, 5, 6, 7, 8, 9),
        queries=(6, 4),
        turns=(12, 30),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        nouns = rng.sample(NOUNS, level.chain - 1 + level.obsolete)
        self.chain = [rng.choice(FACTS), *nouns[: level.chain - 1]]
        self.obsolete = nouns[level.chain - 1 :]
        layers = [[table] for table in self.chain]  # a live table, then those that could pass for it
        for index, table in enumerate(self.obsolete):
            layers[1 + index % (level.chain - 2)].append(table)
        self.rows = {self.chain[-1]: lookup("name", first_names(rng, 4))}
        self.draw_notes(rng, layers)
        target = rng.choice(self.rows[self.chain[-1]])
        self.target_name, inside = target["name"], [target["id"]]
        for parents, (table, *twins) in pairwise(reversed(layers)):
            for twin in twins:
                self.rows[twin] = self.draw_rows(rng, twin, parents)
            notes = self.notes[table]
            misread = [notes | {kind: other} for kind in notes for other in VERSIONS[kind] if other != notes[kind]]
            while True:  # until misreading any one note changes what belongs to the target
                self.rows[table] = self.draw_rows(rng, table, parents)
                kept = self.belonging(table, parents[0], inside, notes)
                is_mixed = len(kept) >= 3 and (table == self.chain[0] or len(kept) <= LINKING_IDS // 2)
                if is_mixed and all(self.belonging(table, parents[0], inside, other) != kept for other in misread):
                    break
            inside = [number for number, _ in kept]
        self.total = sum(amount for _, amount in kept)
        self.tables = sorted(self.rows)
        self.described: set[str] = set()
        self.budget = level.queries

    def draw_notes(self, rng: Random, layers: list[list[str]]) -> None:
        """Draw the notes and the tables that they name. The amounts always get a note that has four versions."""
        slots = [(place, kind) for place in range(len(layers) - 1) for kind in NOTES if kind != "units" or not place]
        first = 0, rng.choice(("void", "units"))
        chosen = [first, *rng.sample([slot for slot in slots if slot != first], self.level.notes - 1)]
        self.notes: dict[str, dict[str, str]] = {table: {} for layer in layers for table in layer}
        for place, kind in sorted(chosen, key=slots.index):
            for table in layers[place]:
                self.notes[table][kind] = rng.choice(VERSIONS[kind])
        if any(kind == "void" for _, kind in chosen):
            self.rows["states"] = lookup("meaning", rng.sample(VERSIONS["void"], 4))
        if (0, "units") in chosen:
            factors = iter(rng.sample(range(2, 100), 16))
            self.rows["units"] = [{"id": n} | {name: next(factors) for name in VERSIONS["units"]} for n in range(1, 5)]

    def draw_rows(self, rng: Random, table: str, parents: list[str]) -> list[Row]:
        """They depend on the kinds of note, but not on their versions, on the target or on what is live."""
        notes, is_fact = self.notes[table], table == self.chain[0]
        pools: dict[str, Sequence[Any]] = {"amount": range(1000, 10000)} if is_fact else {}
        for parent in parents:
            pools[reference(parent)] = ids = sorted({row["id"] for row in self.rows[parent]})
            if "override" in notes:
                pools[f"alt_{reference(parent)}"] = ids + [None] * len(ids)
        pools |= {column: range(1, 5) for kind, column in (("void", "state_id"), ("units", "unit_id")) if kind in notes}
        rows, columns = [], sorted(pools)
        for number in range(1, 1 + (self.level.rows if is_fact else LINKING_IDS)):
            for rev in rng.sample(range(1, 6), rng.randint(1, 3)) if "revisions" in notes else [0]:
                key: Row = {"id": number, "rev": rev} if rev else {"id": number}
                rows.append(key | {column: rng.choice(pools[column]) for column in columns})
        return rng.sample(rows, len(rows))

    def belonging(self, table: str, parent: str, inside: list[int], notes: dict[str, str]) -> list[tuple[int, int]]:
        """The id and amount of each row that, under these notes, belongs to one of the given ids of the parent."""
        rows, link = self.rows[table], reference(parent)
        if "revisions" in notes:
            winner_last = sorted(rows, key=lambda row: row["rev"], reverse=notes["revisions"] == "lowest")
            rows = list({row["id"]: row for row in winner_last}.values())
        factors = {unit["id"]: unit[notes["units"]] for unit in self.rows["units"]} if "units" in notes else {}
        return sorted(
            (row["id"], row.get("amount", 0) * factors.get(row.get("unit_id"), 1))
            for row in rows
            if ((notes.get("override") == "replaces" and row[f"alt_{link}"]) or row[link]) in inside
            if "void" not in notes or self.rows["states"][row["state_id"] - 1]["meaning"] != notes["void"]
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
        texts = [NOTES[kind].format(version) for kind, version in self.notes.get(table, {}).items()]
        notes = "".join(f"\nNote: {text}" for text in texts + [OBSOLETE] * (table in self.obsolete))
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


def notes_in(text: str) -> dict[str, str]:
    return {kind: version for kind in NOTES for version in VERSIONS[kind] if NOTES[kind].format(version) in text}


def solve(opening: str) -> Generator[str, str, None]:
    fact, noun, name = re.findall(r"of the (\w+) that belong to the (\w+) named '(\w+)'", opening)[0]
    texts: dict[str, str] = {}
    routes = [[fact]]
    for route in routes:  # grows as references are found
        if (table := route[-1]) not in texts:
            texts[table] = yield f"describe {table}"
            if table == f"{noun}s":
                break
            if OBSOLETE not in texts[table]:
                routes.extend([[*route, parent] for parent in re.findall(r"-> (\w+)\.id", texts[table])])
    steps = [f"my_{noun}s AS (SELECT * FROM {noun}s WHERE name = '{name}')"]
    for parent, table in pairwise(reversed(route)):
        link, notes = f"t.{reference(parent)}", notes_in(texts[table])
        if notes.get("override") == "replaces":
            link = f"coalesce(t.alt_{reference(parent)}, {link})"
        joins = f"JOIN my_{parent} p ON p.id = {link}"
        if "revisions" in notes:
            best = "max" if notes["revisions"] == "highest" else "min"
            steps.append(f"kept_{table} AS (SELECT id, {best}(rev) AS rev FROM {table} GROUP BY id)")
            joins += f" JOIN kept_{table} k ON k.id = t.id AND k.rev = t.rev"
        if "void" in notes:
            joins += f" JOIN states s ON s.id = t.state_id AND s.meaning != '{notes['void']}'"
        steps.append(f"my_{table} AS (SELECT t.* FROM {table} t {joins})")
    scaled, units = (f" * {notes['units']}", " JOIN units u ON u.id = unit_id") if "units" in notes else ("", "")
    reply = yield f"sql WITH {', '.join(steps)} SELECT sum(amount{scaled}) AS total FROM my_{fact}{units}"
    yield "answer " + re.findall(r"total\s+(\d+)", reply)[0]
