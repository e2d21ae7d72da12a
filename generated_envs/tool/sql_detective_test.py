from random import Random

from .sql_detective import NOTES, OBSOLETE, SqlDetective, lookup, solve

COLUMNS = ("id", "rev", "alt_region_id", "amount", "region_id", "state_id", "unit_id")
PAYMENTS = [
    (1, 2, None, 10, 1, 1, 1),  # counts 10
    (1, 1, None, 20, 1, 1, 1),  # an old revision
    (2, 1, None, 30, 1, 1, 1),  # an old revision
    (2, 3, None, 40, 1, 2, 1),  # held
    (3, 1, 1, 50, 2, 1, 2),  # moved to Ada, and counts 5000
    (4, 1, 2, 60, 1, 1, 1),  # moved to Bob
]


def ledger():
    task = SqlDetective(1)
    task.generate(Random(0))
    task.chain, task.target_name, task.total = ["payments", "regions"], "Ada", 5010
    task.notes = {"payments": {"revisions": "highest", "void": "held", "override": "replaces", "units": "net"}}
    task.rows = {
        "payments": [dict(zip(COLUMNS, values, strict=True)) for values in PAYMENTS],
        "regions": lookup("name", ["Ada", "Bob"]),
        "states": lookup("meaning", ["filed", "held"]),
        "units": [{"id": 1, "gross": 2, "net": 1}, {"id": 2, "gross": 3, "net": 100}],
    }
    task.tables = sorted(task.rows)
    return task


def test_describe_shows_references_and_notes_and_counts_each_table_once():
    task = ledger()
    assert task.describe("states").progress == 0
    assert task.describe("regions").text == "Table regions, 2 rows: id, name."
    assert task.describe("regions").progress == 0.5
    outcome = task.describe("payments")
    assert "alt_region_id -> regions.id" in outcome.text
    assert NOTES["void"].format("held") in outcome.text
    assert outcome.progress == 1


def test_the_notes_decide_which_rows_count():
    task = ledger()
    assert task.belonging("payments", "regions", [1], task.notes["payments"]) == [(1, 10), (3, 5000)]
    assert sum(amount for _, amount in task.belonging("payments", "regions", [1], {})) == 160


def test_a_query_shows_at_most_five_rows():
    task = ledger()
    assert task.sql("SELECT * FROM regions ORDER BY id").text == "id | name\n1 | Ada\n2 | Bob"
    lines = task.sql("select amount from payments order by amount").text.splitlines()
    assert lines == ["amount", "10", "20", "30", "40", "50", "(More is not shown.)"]


def test_a_query_that_fails_is_refused_and_changes_nothing():
    task = ledger()
    assert [task.sql(query).kind for query in ("DELETE FROM payments", "SELECT x FROM payments")] == ["refused"] * 2
    assert task.sql("SELECT count(*) AS n FROM payments").text == "n\n6"


def test_only_the_exact_total_wins():
    assert [ledger().answer(number).kind for number in (5010, 160, -5010)] == ["won", "lost", "lost"]


def test_sql_that_follows_the_notes_gives_the_total():
    task = ledger()
    player = solve(task.goal())
    move = next(player)
    while not move.startswith("answer"):
        verb, argument = move.split(" ", 1)
        move = player.send((task.describe if verb == "describe" else task.sql)(argument).text)
    assert move == "answer 5010"


def test_each_version_of_a_note_gives_its_own_rows():
    task = ledger()

    def under(**changes):
        return task.belonging("payments", "regions", [1], task.notes["payments"] | changes)

    assert under(revisions="lowest") == [(1, 20), (2, 30), (3, 5000)]
    assert under(void="filed") == [(2, 40)]
    assert under(override="is to be ignored in favour of") == [(1, 10), (4, 60)]
    assert under(units="gross") == [(1, 20), (3, 150)]


def test_only_its_note_marks_an_obsolete_table():
    task = SqlDetective(3)
    task.generate(Random(0))
    live, (obsolete,) = task.chain[1], task.obsolete
    assert list(task.rows[live][0]) == list(task.rows[obsolete][0])
    assert [OBSOLETE in task.describe(table).text for table in (live, obsolete)] == [False, True]
