"""Slow and hung environments."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

from gymverse_envs import UsageError, evaluate
from gymverse_envs.benchmarks.files import built_once
from tests.toy_envs import Plain


def says_yes(messages):
    return "yes"


class Remote(Plain):
    metadata = {"waits_on_io": True}  # noqa: RUF012


def test_episodes_that_wait_advance_on_their_own():
    """The first to step stays in that step until all others have played to their end."""
    order, ended = count(), threading.Semaphore(0)

    class Uneven(Remote):
        def reset(self, *, seed=None):
            self.turn = 0
            return super().reset()

        def step(self, action):
            self.turn += 1
            if next(order) == 0:
                assert all(ended.acquire(timeout=60) for _ in range(63))
            elif self.turn == 3:
                ended.release()
            return "More.", 1.0, self.turn == 3, False, {}

    assert evaluate(Uneven, says_yes, episodes=64).overall.successes == 64


@pytest.mark.parametrize("where", ["reset", "step"])
def test_a_hung_environment_that_waits_on_io_costs_its_own_episode(where):
    order, released, closed = count(), threading.Event(), threading.Event()

    class Hangs(Remote):
        def close(self):
            if released.is_set():
                closed.set()

    def hanging(self, *arguments, **options):
        if next(order) == 2:
            released.wait()
        return getattr(Plain, where)(self, *arguments, **options)

    setattr(Hangs, where, hanging)
    report = evaluate(Hangs, says_yes, episodes=6, step_timeout=1)
    released.set()
    assert closed.wait(60), "it is closed once it returns"
    assert (report.overall.successes, report.overall.errors) == (5, 1)
    assert [(episode.steps, episode.error) for episode in report.episodes if episode.error] == [
        ([], "TimeoutError: a reset or step took over the step_timeout of 1 s")
    ]


def spin():
    while True:
        with suppress(Exception):
            sum(range(100))


HANGS = {"sleep": lambda: time.sleep(600), "spin": spin, "regex": lambda: re.match("(a+)+b", "a" * 99)}


@pytest.mark.parametrize("where", ["reset", "step"])
@pytest.mark.parametrize("how", HANGS)
def test_any_other_that_hangs_stops_the_run_by_name(how, where):
    stuck = type("Stuck", (Plain,), {where: lambda *_, **__: HANGS[how]()})
    with pytest.raises(UsageError, match=r"Stuck hangs: a reset or step took over 0\.2 seconds"):
        evaluate(stuck, says_yes, step_timeout=0.2)


def test_a_run_on_another_thread_is_stopped_too():
    stuck = type("Stuck", (Plain,), {"step": lambda *_: spin()})
    with ThreadPoolExecutor() as threads, pytest.raises(UsageError, match="Stuck hangs"):
        threads.submit(evaluate, stuck, says_yes, step_timeout=0.2).result()


@pytest.mark.parametrize("kind", [Plain, Remote])
def test_building_is_no_hang(kind, tmp_path):
    class Builds(kind):
        def __init__(self):
            super().__init__()
            time.sleep(1)

        def reset(self, *, seed=None):
            built_once("test", 1, [str(tmp_path), seed > 0], lambda folder: time.sleep(1))
            return super().reset()

    assert evaluate(Builds, says_yes, episodes=2, step_timeout=0.5).overall.successes == 2
