from random import Random

from .job_shop import Job, JobShop, dispatch


def three_jobs():
    """The deadline is met only if bob does j1, which keeps ann free for j2."""
    task = JobShop(1)
    task.generate(Random(0))
    task.workers, task.deadline = ["ann", "bob"], 4
    task.jobs = {"j1": Job(2, ("ann", "bob")), "j2": Job(3, ("ann",)), "j3": Job(2, ("bob",), ("j1",))}
    return task


def test_the_table_shows_every_fact():
    assert three_jobs().goal().splitlines() == [
        "Deadline: 4. Workers: ann, bob.",
        "j1: takes 2, by ann or bob.",
        "j2: takes 3, by ann.",
        "j3: takes 2, by bob, after j1.",
    ]


def test_a_start_needs_a_ready_job_and_a_free_worker_who_can_do_it():
    task = three_jobs()
    assert task.start("j3", "bob").kind == "refused"
    assert task.start("j2", "bob").kind == "refused"
    task.start("j1", "ann")
    assert task.start("j1", "bob").kind == "refused"
    assert task.start("j2", "ann").kind == "refused"
    assert task.start("j3", "bob").kind == "refused"
    assert task.started == {"j1": ("ann", 2)}


def test_waiting_moves_to_the_next_finish():
    task = three_jobs()
    assert task.wait().kind == "refused"
    task.start("j1", "bob")
    task.start("j2", "ann")
    assert task.clock == 0
    outcome = task.wait()
    assert outcome.text == "Finished: j1. Clock: 2. Running: j2 (ann, until 3). Free workers: bob. Ready jobs: j3."
    assert outcome.progress == 2 / 7


def test_finishing_exactly_at_the_deadline_wins():
    task = three_jobs()
    task.start("j1", "bob")
    task.start("j2", "ann")
    task.wait()
    task.start("j3", "bob")
    task.wait()
    assert task.wait().kind == "won"


def test_passing_the_deadline_loses():
    task = three_jobs()
    task.start("j1", "ann")
    task.wait()
    task.start("j2", "ann")
    task.start("j3", "bob")
    assert task.wait().kind not in ("won", "lost", "refused")
    assert task.wait().kind == "lost"


def test_a_careful_dispatcher_spares_a_worker_whom_a_blind_one_may_take():
    jobs = three_jobs().jobs
    assert dispatch(jobs, list(jobs), 4, None)
    assert not dispatch(jobs, list(jobs), 3, None)
    assert {dispatch(jobs, list(jobs), 4, Random(seed)) for seed in range(20)} == {True, False}
