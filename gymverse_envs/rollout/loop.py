"""The one loop that plays episodes, for training, evaluation and demonstrations.

A call that waits, on an endpoint or on an environment that says it waits on I/O, is made on a thread, and its episode
goes on whenever it returns. All other calls are made here in a fixed order, so without threads a run repeats exactly.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue

from gymverse_envs.core.deadlines import DEFAULT_STEP_TIMEOUT, Timer, Watchdog
from gymverse_envs.rollout.replies import Reply
from gymverse_envs.rollout.scoring import score_together
from gymverse_envs.rollout.trajectory import Trajectory

_SEED_RANGE = 2**30
EVALUATION_SEEDS = range(_SEED_RANGE)
TRAINING_SEEDS = range(_SEED_RANGE, 2 * _SEED_RANGE)


class Agent(ABC):
    concurrency = 1
    """How many episodes it answers at once."""
    waits_on_io = False
    """If so, it is asked for one reply at a time, on threads."""

    @abstractmethod
    def replies(self, trajectories: Sequence[Trajectory]) -> Sequence[Reply | Exception]:
        """An exception as a reply ends its episode. One that is raised stops the run."""

    def forget(self, trajectory: Trajectory) -> None:  # noqa: B027
        """Let go of what was kept for an episode that has ended."""

    def close(self) -> None:  # noqa: B027
        """Let go of connections."""


def play_episodes(
    trajectories: Iterable[Trajectory], agent: Agent, concurrency: int = 1, step_timeout: float = DEFAULT_STEP_TIMEOUT
) -> Generator[Trajectory, None, None]:
    """Start each episode, and yield it as it ends. They are drawn from `trajectories` only when there is room."""
    waiting = iter(trajectories)
    live: list[Trajectory] = []
    unscored: dict[Trajectory, bool] = {}  # those of task sets, as they started, and whether each has been played
    with Watchdog(step_timeout) as watchdog, closing(_Calls(agent, concurrency, watchdog, step_timeout)) as calls:
        while True:
            if new := list(islice(waiting, concurrency - len(live))):
                live += new
                unscored |= {trajectory: False for trajectory in new if trajectory.pool.task_set}
                for trajectory in new:
                    calls.call_environment(trajectory, trajectory.start)
            elif not live:
                return
            elif ready := [trajectory for trajectory in live if trajectory not in calls.pending]:
                calls.ask_agent(ready)
            calls.collect(wait=len(calls.pending) == len(live))
            for trajectory in [one for one in live if (one.over or one.attempt) and one not in calls.pending]:
                live.remove(trajectory)
                agent.forget(trajectory)
                if trajectory.over:
                    unscored.pop(trajectory, None)
                    yield trajectory
                else:
                    unscored[trajectory] = True
            played = [one for one in unscored if unscored[one]]
            if played and (len(played) >= concurrency or not live):
                unscored = {one: False for one in unscored if not unscored[one]}
                yield from score_together(played, watchdog)


class _Calls:
    """Makes each call here or on a thread. `pending` holds the episodes that wait for a thread."""

    def __init__(self, agent: Agent, concurrency: int, watchdog: Watchdog, step_timeout: float) -> None:
        self.pending: dict[Trajectory, Timer] = {}
        self._agent, self._watchdog, self._step_timeout = agent, watchdog, step_timeout
        self._returned: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._questions: SimpleQueue[Trajectory | None] = SimpleQueue()
        self._askers = min(concurrency, agent.concurrency) if agent.waits_on_io else 0
        for _ in range(self._askers):
            _in_background(self._answer_questions)

    def call_environment(self, trajectory: Trajectory, call: Callable[[], object]) -> None:
        if trajectory.pool.waits_on_io:
            self.pending[trajectory] = timer = Timer(self._step_timeout)
            _in_background(partial(self._wait_for_environment, trajectory, call, timer))
        else:
            with self._watchdog.calling(trajectory.pool.name):
                call()

    def ask_agent(self, trajectories: Sequence[Trajectory]) -> None:
        if self._agent.waits_on_io:
            for trajectory in trajectories:
                self.pending[trajectory] = Timer(self._step_timeout)  # never started: a client has its own limit
                self._questions.put(trajectory)
        else:
            for trajectory, reply in zip(trajectories, self._agent.replies(trajectories), strict=True):
                self._take(trajectory, reply)

    def collect(self, wait: bool) -> None:
        """Take in what the threads have returned, and give up on calls that are overdue."""
        with suppress(Empty):
            self._returned.get(wait, min(self._step_timeout / 10, 1.0))()
            while True:
                self._returned.get_nowait()()
        for trajectory in [trajectory for trajectory, timer in self.pending.items() if timer.is_overdue]:
            trajectory.abandon(TimeoutError(f"a reset or step took over the step_timeout of {self._step_timeout:g} s"))
            del self.pending[trajectory]

    def close(self) -> None:
        with suppress(Empty):
            while True:
                self._questions.get_nowait()
        for _ in range(self._askers):
            self._questions.put(None)

    def _take(self, trajectory: Trajectory, reply: Reply | Exception) -> None:
        self.pending.pop(trajectory, None)
        self.call_environment(trajectory, partial(trajectory.take, reply))

    def _wait_for_environment(self, trajectory: Trajectory, call: Callable[[], object], timer: Timer) -> None:
        timer.start()
        try:
            call()
        except BaseException as error:
            self._returned.put(partial(_raise, error))
        timer.stop()
        self._returned.put(partial(self.pending.pop, trajectory, None))

    def _answer_questions(self) -> None:
        for trajectory in iter(self._questions.get, None):
            try:
                self._returned.put(partial(self._take, trajectory, *self._agent.replies([trajectory])))
            except BaseException as error:
                self._returned.put(partial(_raise, error))


def _in_background(work: Callable[[], None]) -> None:
    """An executor's threads are waited for at exit, so one that hangs would keep the program from ending."""
    threading.Thread(target=work, daemon=True).start()


def _raise(error: BaseException) -> None:
    raise error
