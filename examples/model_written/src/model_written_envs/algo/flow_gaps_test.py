from random import Random

from .flow_gaps import FlowGaps


def generated(level, seed):
    task = FlowGaps(level)
    task.generate(Random(seed))
    return task


def network(maximum, **sizes):
    task = generated(1, 0)
    task.capacity = {(name[0], name[1]): size for name, size in sizes.items()}
    task.flow = dict.fromkeys(task.capacity, 0)
    task.nodes = sorted({node for pipe in task.capacity for node in pipe})
    task.maximum = maximum
    return task


def with_feeder():
    """The pipe s->b is missing."""
    return network(3, sa=9, ac=2, ad=4, bc=3, bd=3, ct=5, dt=1)


def with_dead_end():
    """The pipe c->t is missing."""
    return network(3, sa=5, sb=1, ac=3, ad=2, bc=3, bd=4, dt=9)


def crossing():
    return network(2, sa=1, sb=1, ac=1, ad=1, bd=1, ct=1, dt=1)


def test_a_push_sends_all_that_fits_and_marks_full_pipes():
    task = with_feeder()
    assert task.goal() == "Pipes: s->a, a->c, a->d, b->c, b->d, c->t, d->t."
    outcome = task.push(list("sact"))
    assert outcome.text == "Sent 2. Total flow: 2. Now: s->a 2, a->c 2 (full), c->t 2."
    assert outcome.progress == task.flows().progress == 0.9 * 2 / 3


def test_a_push_across_a_gap_or_a_full_pipe_is_refused_and_changes_nothing():
    task = with_feeder()
    task.push(list("sact"))
    before = dict(task.flow)
    assert task.push(list("sbdt")).text == "No pipe joins s and b. Use the listed pipes."
    assert [task.push(list(path)).kind for path in ("sact", "sadbct", "sad", "sadadt")] == ["refused"] * 4
    assert task.flow == before


def test_a_cut_leaves_out_a_feeder_with_an_open_pipe():
    task = with_feeder()
    task.push(list("sact"))
    assert task.cut(list("sad")).text == "d->t leaves the set and is not full. You lose."
    task.push(list("sadt"))
    assert task.cut(list("sabd")).kind == "lost"
    assert task.cut(list("sad")).kind == "won"


def test_a_cut_takes_in_a_dead_end_that_s_reaches():
    task = with_dead_end()
    task.push(list("sadt"))
    task.push(list("sbdt"))
    assert task.cut(list("sa")).text == "a->c leaves the set and is not full. You lose."
    assert task.cut(list("sac")).kind == "won"


def test_flow_that_enters_a_cut_loses_and_can_be_cancelled():
    task = crossing()
    task.push(list("sadt"))
    assert task.cut(list("sbd")).text == "a->d enters the set and is not empty. You lose."
    assert task.push(list("sbdact")).text == (
        "Sent 1. Total flow: 2. Now: s->b 1 (full), b->d 1 (full), a->d 0, a->c 1 (full), c->t 1 (full)."
    )


def test_a_malformed_cut_is_refused():
    assert [crossing().cut(list(nodes)).kind for nodes in ("ab", "sat", "saa")] == ["refused"] * 3


def test_level_1_keeps_the_familiar_names_and_budget_but_may_lack_pipes():
    tasks = [generated(1, seed) for seed in range(100)]
    assert all(task.nodes == list("abcdst") and task.budget == 5 for task in tasks)
    assert {len(task.capacity) for task in tasks} == {6, 7, 8}
