from random import Random

from .cache_eviction import CacheEviction


def machine(*queue, budget=2):
    """The cache holds a, b and c. The look-ahead is 8 jobs."""
    task = CacheEviction(1)
    task.generate(Random(0))
    task.pages, task.cache = ["a", "b", "c", "d", "e"], ["a", "b", "c"]
    task.table = {"J1": ["a", "b"], "J2": ["c", "d"], "J3": ["a", "c"], "J4": ["d", "e"]}
    task.queue, task.budget = list(queue), budget
    return task


def test_jobs_run_by_themselves_up_to_the_next_miss():
    task = machine("J2", "J3", "J1")
    assert task.opening() == "Cache: a b c. Current job: J2, missing d. Next: J3 J1. Jobs left: 3."
    outcome = task.evict("b")
    assert (
        outcome.text
        == "Loaded d for b. 2 jobs ran. Cache: a c d. Current job: J1, missing b. Next: none. Jobs left: 1."
    )
    assert outcome.progress == 2 / 3


def test_one_job_can_force_several_evictions():
    task = machine("J4")
    assert task.evict("a").text.startswith("Loaded d for a. 0 jobs ran. Cache: b c d. Current job: J4, missing e.")
    assert task.evict("d").kind == "refused"
    assert task.evict("b").kind == "won"


def test_needed_uncached_and_unknown_pages_are_refused():
    task = machine("J2", "J1")
    for page in ("c", "d", "e", "nonsense"):
        outcome = task.evict(page)
        assert outcome.kind == "refused"
        assert outcome.text.endswith(": a b.")
    assert (task.cache, task.jobs_run) == (["a", "b", "c"], 0)


def test_the_last_eviction_wins_only_if_no_miss_follows():
    assert machine("J2", "J3", budget=1).evict("b").kind == "won"
    assert machine("J2", "J3", budget=1).evict("a").kind == "lost"


def test_the_queue_is_hidden_beyond_the_look_ahead():
    text = machine("J2", *["J1"] * 8, "J4").opening()
    assert text.endswith("Next: J1 J1 J1 J1 J1 J1 J1 J1. Jobs left: 10.")


def test_uses_only_reads_the_table():
    task = machine("J2", "J1")
    before = task.opening()
    assert task.uses("c").text == "c is needed by J2, J3."
    assert task.uses("c").progress == 0
    assert task.opening() == before


def test_every_kind_of_job_occurs_within_any_look_ahead():
    for level in (1, 5, 10):
        task = CacheEviction(level)
        task.generate(Random(level))
        window = task.level.look_ahead
        for start in range(len(task.queue) - window + 1):
            assert set(task.queue[start : start + window]) == set(task.table)
