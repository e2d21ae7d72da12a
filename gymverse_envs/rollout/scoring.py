"""Score the episodes of task sets. Their reward functions take a batch, so an episode waits for others to end."""

from collections import defaultdict
from collections.abc import Sequence

from gymverse_envs.core.deadlines import Watchdog
from gymverse_envs.rollout.trajectory import Trajectory


def score_together(trajectories: Sequence[Trajectory], watchdog: Watchdog) -> Sequence[Trajectory]:
    by_pool = defaultdict(list)
    for trajectory in trajectories:
        by_pool[trajectory.pool].append(trajectory)
    for pool, waiting in by_pool.items():
        assert pool.task_set is not None
        with watchdog.calling(pool.name):
            scores = pool.task_set.score([one.attempt for one in waiting if one.attempt])
        for trajectory, (reward, parts) in zip(waiting, scores, strict=True):
            trajectory.take_score(reward, parts)
    return trajectories
