from random import Random

from .flow_ladder import FlowLadder


def generated(level, seed):
    task = FlowLadder(level)
    task.generate(Random(seed))
    return task


def network(maximum, **sizes):
    task = generated(1, 0)
    task.capacity = {(name[0], name[1]): size for name, size in sizes.items()}
    task.flow = dict.fromkeys(task.capacity, 0)
    task.nodes = sorted({node for pipe in task.capacity for node in pipe})
    task.maximum = maximum
    return task


def two_lanes():
    return network(4, sa=5, sb=1, ac=2, ad=4, bd=3, ct=5, dt=2)


def crossing():
    return network(2, sa=1, sb=1, ac=1, ad=1, bd=1, ct=1, dt=1)


def test_a_push_sends_all_that_fits_and_marks_full_pipes():
    task = two_lanes()
    assert task.goal() == "Pipes: s->a, s->b, a->c, a->d, b->d, c->t, d->t."
    outcome = task.push(list("sact"))
    assert outcome.text == "Sent 2. Total flow: 2. Now: s->a 2, a->c 2 (full), c->t 2."
    assert outcome.progress == task.flows().progress == 0.9 * 2 / 4


def test_a_bad_path_is_refused_and_changes_nothing():
    task = two_lanes()
    task.push(list("sact"))
    before = dict(task.flow)
    for path in ("sac", "act", "sbct", "sact", "sbdact", "sadadt"):
        assert task.push(list(path)).kind == "refused"
    assert task.flow == before


def test_a_backward_step_cancels_flow():
    task = crossing()
    task.push(list("sadt"))
    assert task.push(list("sbdact")).text == (
        "Sent 1. Total flow: 2. Now: s->b 1 (full), b->d 1 (full), a->d 0, a->c 1 (full), c->t 1 (full)."
    )


def test_a_cut_wins_only_when_every_leaving_pipe_is_full():
    task = two_lanes()
    task.push(list("sact"))
    assert task.cut(list("sabd")).text == "d->t leaves the set and is not full. You lose."
    task.push(list("sadt"))
    assert task.cut(list("sad")).kind == "lost"
    assert task.cut(list("sabd")).kind == "won"


def test_a_cut_loses_if_flow_enters_it():
    task = crossing()
    task.push(list("sadt"))
    assert task.cut(list("sbd")).text == "a->d enters the set and is not empty. You lose."


def test_a_malformed_cut_is_refused():
    assert [two_lanes().cut(list(nodes)).kind for nodes in ("ab", "sat", "saa")] == ["refused"] * 3


def test_the_third_lane_arrives_little_by_little():
    for level, inner_nodes in ((1, {4}), (2, {4, 5, 6}), (5, {6}), (6, {6})):
        tasks = [generated(level, seed) for seed in range(60)]
        assert {len(task.nodes) - 2 for task in tasks} == inner_nodes
        assert all(set(task.nodes) <= set("abcdefst") for task in tasks)


def test_the_cuts_at_the_two_ends_are_never_smallest():
    for level in range(1, 11):
        for seed in range(5):
            task = generated(level, seed)
            for end in "st":
                assert task.maximum < sum(size for pipe, size in task.capacity.items() if end in pipe)
