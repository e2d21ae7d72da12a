from itertools import permutations
from random import Random

from .stable_matching import StableMatching


def market():
    """Ann and Bob can share F1 and F2 either way round. Eve wants F1 too, but F1 and F2 both rank her last."""
    task = StableMatching(1)
    task.generate(Random(0))
    task.workers, task.firms = ["Ann", "Bob", "Eve"], ["F1", "F2", "F3"]
    task.rankings = {
        "Ann": ["F1", "F2", "F3"],
        "Bob": ["F2", "F1", "F3"],
        "Eve": ["F1", "F3", "F2"],
        "F1": ["Bob", "Ann", "Eve"],
        "F2": ["Ann", "Bob", "Eve"],
        "F3": ["Ann", "Bob", "Eve"],
    }
    task.proposals = {"Ann": 1, "Bob": 1, "Eve": 2}
    task.named = dict.fromkeys(task.workers, 0)
    return task


def test_a_worker_names_firms_from_the_best_down_until_none_is_left():
    task = market()
    assert [task.next("Eve").text for _ in range(3)] == [
        "Choice 1 of Eve is F1.",
        "Choice 2 of Eve is F3.",
        "Choice 3 of Eve is F2.",
    ]
    assert task.next("Eve").kind == "refused"


def test_a_preference_reads_the_same_either_way_round():
    task = market()
    assert task.prefers("F1", "Ann", "Bob").text == task.prefers("F1", "Bob", "Ann").text == "F1 prefers Bob to Ann."
    assert task.prefers("F1", "Ann", "Ann").kind == "refused"


def test_any_stable_matching_wins():
    assert market().match(["F1", "F2", "F3"]).kind == "won"
    assert market().match(["F2", "F1", "F3"]).kind == "won"


def test_an_unstable_matching_loses_and_a_blocking_pair_is_named():
    outcome = market().match(["F3", "F2", "F1"])
    assert outcome.kind == "lost"
    assert outcome.text.startswith("Ann and F1 prefer each other")


def test_a_matching_must_name_every_firm_once():
    for firms in (["F1", "F2"], ["F1", "F2", "F2"], ["F1", "F2", "F3", "F1"]):
        assert market().match(firms).kind == "refused"


def test_progress_counts_only_the_proposals_that_are_needed():
    task = market()
    assert task.deferred_acceptance() == (task.proposals, 0)
    assert [task.next(worker).progress for worker in ("Ann", "Ann", "Eve", "Eve", "Bob")] == [0.25, 0.25, 0.5, 0.75, 1]


def test_rival_markets_share_the_workers_rankings_and_no_stable_matching():
    task, rng = StableMatching(1), Random(0)
    task.generate(rng)
    for _ in range(30):
        markets, stable = task.draw_markets(rng), []
        for rankings in markets:
            task.rankings = rankings
            assert all(rankings[worker] == markets[0][worker] for worker in task.workers)
            stable += [firms for firms in permutations(task.firms) if task.blocking_pair(firms) is None]
        assert len(stable) == len(set(stable)) == len(markets)
