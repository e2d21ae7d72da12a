from random import Random

from .max_flow import MaxFlow, count_reroutes, shortest_pushes


def diamond():
    """The maximum flow is 2, and it leaves a->b empty. The only minimum cut is s and b."""
    task = MaxFlow(1)
    task.generate(Random(0))
    task.capacity = {("s", "a"): 1, ("s", "b"): 3, ("a", "b"): 1, ("a", "t"): 3, ("b", "t"): 1}
    task.flow = dict.fromkeys(task.capacity, 0)
    task.nodes, task.maximum = ["a", "b", "s", "t"], 2
    return task


def test_a_push_sends_all_that_fits_and_marks_full_pipes():
    task = diamond()
    outcome = task.push(["s", "a", "t"])
    assert outcome.text == "Sent 1. Total flow: 1. Now: s->a 1 (full), a->t 1."
    assert task.flows().text == "Total flow: 1. Now: s->a 1 (full), s->b 0, a->b 0, a->t 1, b->t 0."
    assert outcome.progress == task.flows().progress == 0.45


def test_a_bad_path_is_refused_and_changes_nothing():
    task = diamond()
    task.push(["s", "a", "t"])
    before = dict(task.flow)
    for path in ("s", "st", "bt", "sb", "sbsbt", "sat", "sbat"):
        assert task.push(list(path)).kind == "refused"
    assert task.flow == before


def test_a_backward_step_cancels_flow():
    task = diamond()
    task.push(["s", "a", "b", "t"])
    assert task.push(["s", "b", "a", "t"]).text == "Sent 1. Total flow: 2. Now: s->b 1, a->b 0, a->t 1."
    assert task.cut(["b", "s"]).kind == "won"


def test_a_cut_loses_while_an_entering_pipe_carries_flow():
    task = diamond()
    task.push(["s", "a", "b", "t"])
    outcome = task.cut(["s", "b"])
    assert outcome.kind == "lost"
    assert outcome.text.startswith("a->b enters")


def test_a_cut_must_be_well_formed_and_have_full_pipes_leaving_it():
    assert diamond().cut(["s", "b"]).kind == "lost"
    task = diamond()
    task.push(["s", "a", "t"])
    task.push(["s", "b", "t"])
    kinds = [task.cut(list(nodes)).kind for nodes in ("b", "sbt", "sbb", "s", "sab", "sb")]
    assert kinds == ["refused", "refused", "refused", "lost", "lost", "won"]


def test_the_budget_covers_pushing_along_shortest_paths():
    for level in range(1, 11):
        task = MaxFlow(level)
        task.generate(Random(level))
        paths, total = shortest_pushes(task.capacity)
        assert total == task.maximum
        assert len(paths) < task.budget <= task.level.turns - 3


def test_every_path_is_equally_long_so_none_stands_out():
    task = MaxFlow(10)
    task.generate(Random(0))
    layer = {"s"}
    for _ in range(task.level.layers + 1):
        assert "t" not in layer
        layer = {head for tail, head in task.capacity if tail in layer}
    assert layer == {"t"}


def test_many_first_levels_take_more_than_three_pushes():
    pushes = []
    for seed in range(100):
        task = MaxFlow(1)
        task.generate(Random(seed))
        pushes.append(len(shortest_pushes(task.capacity)[0]))
    assert min(pushes.count(3), pushes.count(4)) >= 25


def test_the_listed_order_is_no_more_of_a_trap_than_its_reverse():
    listed = reverse = 0
    for seed in range(200):
        task = MaxFlow(7)
        task.generate(Random(seed))
        listed += count_reroutes(task.capacity) > 0
        reverse += count_reroutes(dict(reversed(task.capacity.items()))) > 0
    assert min(listed, reverse) > 50
    assert abs(listed - reverse) < 30
