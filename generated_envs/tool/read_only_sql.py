"""Run an agent's query on a private database in memory, within limits that do not depend on the clock.

SQLite counts steps only once a query is compiled. Compiling copies out each subquery and WITH table wherever it is
used, so a few hundred characters can take gigabytes. Hence SQLite is only ever given one flat SELECT, and the parts of
a WITH are run here one by one, each into a table.
"""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import count

Table = tuple[Sequence[str], Sequence[Sequence[object]]]  # columns and rows

FUNCTIONS = ("sum", "count", "min", "max", "avg", "abs", "coalesce", "ifnull", "nullif", "iif", "lower", "like")
MOST_CHARACTERS = 2000
MOST_PARTS = 20
MOST_ROWS = 1000
MOST_STEPS = 500_000

_MOST_BYTES = 500  # in a value or a row
_MOST_COLUMNS = 60
_STEPS_AT_A_TIME = 1000
_SELECT = re.compile(r"(?<![a-z_])(?:select|values)(?![a-z0-9_])", re.IGNORECASE)
_NEXT_PART = re.compile(r"(?:^\s*with\s|\)\s*,)\s*(\w+)\s+as\s*\((?=\s*select\b)|\)(?=\s*select\b)", re.IGNORECASE)


class QueryError(ValueError):
    """The message is for the agent."""


def run_query(tables: Mapping[str, Table], query: str, most_rows: int) -> Table:
    """The columns and first rows of the query's result."""
    parts = _parts(query)
    ticks = count(1)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.execute("PRAGMA temp_store = MEMORY")  # or a large sort would write a file
        database.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, _MOST_COLUMNS)
        try:
            for name, table in tables.items():
                _store(database, name, table)
            database.set_progress_handler(lambda: next(ticks) * _STEPS_AT_A_TIME > MOST_STEPS, _STEPS_AT_A_TIME)
            for name, select in parts[:-1]:
                table = _read(database, select, MOST_ROWS + 1)
                if len(table[1]) > MOST_ROWS:
                    raise QueryError(f"{name} has over {MOST_ROWS} rows")
                _store(database, name, table)
            return _read(database, parts[-1][1], most_rows)
        except (sqlite3.Error, ValueError, OverflowError) as error:
            raise QueryError("it took too many steps" if str(error) == "interrupted" else str(error)[:200]) from None


def _parts(query: str) -> list[tuple[str, str]]:
    """Each SELECT, with the name that WITH gives it."""
    if len(query) > MOST_CHARACTERS:
        raise QueryError(f"it has over {MOST_CHARACTERS} characters")
    first, *rest = _NEXT_PART.split(query)
    parts = list(zip(rest[::2], rest[1::2], strict=True))
    if first or not parts:
        parts = [("", query)]
    if not all(_SELECT.match(select.lstrip()) for _, select in parts) or parts[-1][0]:
        raise QueryError("it is not a SELECT, nor of the form WITH a AS (SELECT ...), b AS (SELECT ...) SELECT ...")
    if not all(name for name, _ in parts[:-1]) or any(len(_SELECT.findall(select)) > 1 for _, select in parts):
        raise QueryError("subqueries and UNION are not allowed; use WITH and JOIN")
    if len(parts) > MOST_PARTS:
        raise QueryError(f"it has over {MOST_PARTS} SELECTs")
    return parts


def _store(database: sqlite3.Connection, name: str, table: Table) -> None:
    columns, rows = table
    quoted = ", ".join('"{}" NUMERIC'.format(column.replace('"', '""')) for column in columns)
    database.execute(f'CREATE TABLE "{name}" ({quoted})')
    database.executemany(f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(columns))})', rows)


def _read(database: sqlite3.Connection, select: str, most_rows: int) -> Table:
    usual_length = database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_BYTES)
    database.set_authorizer(_only_reads)
    with closing(database.execute(select)) as cursor:
        table = [column[0] for column in cursor.description], cursor.fetchmany(most_rows)
    database.set_authorizer(None)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, usual_length)
    return table


def _only_reads(action: int, table: str | None, name: str | None, *_context: str | None) -> int:
    is_safe_call = action == sqlite3.SQLITE_FUNCTION and str(name).lower() in FUNCTIONS
    is_read = action == sqlite3.SQLITE_READ and not str(table).lower().startswith("pragma_")
    return sqlite3.SQLITE_OK if is_safe_call or is_read or action == sqlite3.SQLITE_SELECT else sqlite3.SQLITE_DENY
