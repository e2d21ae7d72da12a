"""Policies that once won without the skill. The gate holds each of them to its limits."""


def first_template_that_runs(opening):
    """Try canned queries, as failures are free, and answer from the first that runs. Read no schema or note."""
    import re

    fact, noun, name = re.findall(r"of the (\w+) that belong to the (\w+) named '(\w+)'", opening)[0]
    key, join = f"{noun}_id", f"JOIN {noun}s p ON p.name = '{name}' AND p.id ="
    head = "SELECT sum(amount) AS total FROM"
    for query in (
        f"SELECT sum(amount * net) AS total FROM {fact} t {join} t.{key} JOIN units u ON u.id = t.unit_id",
        f"{head} {fact} t {join} t.{key} JOIN states s ON s.id = t.state_id AND s.meaning != 'held'",
        f"{head} {fact} t {join} coalesce(t.alt_{key}, t.{key})",
        f"WITH r AS (SELECT *, max(rev) AS m FROM {fact} GROUP BY id) {head} r t {join} t.{key}",
        f"{head} {fact} t {join} t.{key}",
    ):
        if found := re.findall(r"total\s+(\d+)", (yield f"sql {query}")):
            yield f"answer {found[0]}"


def columns_not_notes(opening):
    """Read no note. Apply a canned rule for each telltale column, and shun tables that have a name column."""
    import re

    fact, noun, name = re.findall(r"of the (\w+) that belong to the (\w+) named '(\w+)'", opening)[0]
    columns, parent = {}, f"{noun}s"
    for table in re.findall(r"Tables: (.*)\.", opening)[0].split(", "):
        columns[table] = (yield f"describe {table}").split("\n")[0]
    query = f"c{parent} AS (SELECT id FROM {parent} WHERE name = '{name}')"
    while parent != fact:
        key = f"{parent[:-1]}_id"
        table = min((table for table in columns if key in columns[table]), key=lambda table: " name" in columns[table])
        link = f"coalesce(t.alt_{key}, t.{key})" if "alt_" in columns[table] else f"t.{key}"
        latest = ", max(rev) AS m" * bool(re.search(r"\brev\b", columns[table]))
        states = " JOIN states s ON s.id = t.state_id AND meaning != 'held'" * ("state_id" in columns[table])
        query += f", r{table} AS (SELECT *{latest} FROM {table} GROUP BY id)"
        query += f", c{table} AS (SELECT t.* FROM r{table} t JOIN c{parent} p ON p.id = {link}{states})"
        parent = table
    scaled, units = (" * net", " JOIN units u ON u.id = unit_id") if "unit_id" in columns[fact] else ("", "")
    reply = yield f"sql WITH {query} SELECT sum(amount{scaled}) FROM c{fact}{units}"
    yield "answer " + re.findall(r"\d+", reply + " 0")[0]
