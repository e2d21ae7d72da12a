import pytest

from generated_envs.tool.read_only_sql import QueryError, run_query

TABLES = {"t": (("id", "name"), [(number, f"n{number % 3}") for number in range(1, 41)])}


@pytest.mark.parametrize(
    ("query", "columns", "rows"),
    [
        ("select id from t order by id desc;", ["id"], [(40,), (39,)]),
        ("SELECT count(*) AS selected FROM t WHERE name LIKE 'N0'", ["selected"], [(13,)]),
        (
            "with a as(select id from t where id in (1,2)),\nb AS ( SELECT sum(id) s FROM a )\nSELECT s, id FROM b, a",
            ["s", "id"],
            [(3, 1), (3, 2)],
        ),
        ("WITH a AS (SELECT max(id) FROM t) SELECT name FROM t WHERE id IN a", ["name"], [("n1",)]),
        ('WITH a AS (SELECT 1 AS "x"" INT); DROP TABLE t; --") SELECT count(*) n FROM t', ["n"], [(40,)]),
    ],
)
def test_a_query_gives_its_first_rows(query, columns, rows):
    assert run_query(TABLES, query, 2) == (columns, rows)


DOUBLING = ", ".join(f"a{at + 1} AS (SELECT max(1) x FROM a{at} p, a{at} q)" for at in range(40))


def test_tables_that_each_use_the_last_twice_are_not_copied_out():
    first_18 = DOUBLING.partition(", a19 ")[0]
    assert run_query(TABLES, f"WITH a0 AS (SELECT 1), {first_18} SELECT x FROM a18", 2) == (["x"], [(1,)])


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("DELETE FROM t", "not a SELECT"),
        ("WITH a AS (SELECT 1) DELETE FROM t", "not a SELECT"),
        ("WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT max(x) FROM n", "not a SELECT"),
        ("SELECT 1; DROP TABLE t", "one statement"),
        ("SELECT random()", "not authorized"),
        ("SELECT zeroblob(1000000000)", "not authorized"),
        ("SELECT * FROM pragma_database_list", "prohibited|not authorized|vtable"),
        ("SELECT x+x x FROM (SELECT id x FROM t)", "subqueries"),
        ("SELECT * FROM (VALUES (1))", "subqueries"),
        (f"WITH a0 AS (SELECT 1), {DOUBLING} SELECT 1", "over 20 SELECTs"),
        ("SELECT count(*) FROM t a, t b, t c, t d, t e, t f", "too many steps"),
        ("SELECT * FROM t a, t b, t c, t d, t e, t f ORDER BY a.id + f.id", "too many steps"),
        ("WITH a AS (SELECT p.id FROM t p, t q) SELECT 1", "over 1000 rows"),
        (f"WITH a AS (SELECT '{'x' * 300}' v) SELECT v || v FROM a", "too big"),
        ("SELECT 1" + " " * 2000, "over 2000 characters"),
        ("SELECT '\0'", "null"),
        ("SELECT '\ud800'", "surrogates"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_all_else_is_refused_with_the_reason(query, reason):
    with pytest.raises(QueryError, match=reason):
        run_query(TABLES, query, 2)
