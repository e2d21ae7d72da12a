"""What the environments cost in time and memory: python perf/footprint.py [times | import | live | flat]...

Memory is the resident size of a fresh process. Everything but the long run is at level 10.
"""

import gc
import statistics
import subprocess
import sys
import time
from itertools import cycle, islice
from typing import Any

import gymnasium as gym
import psutil

from gymverse_envs import list_envs, solver
from gymverse_envs.evaluation.report import table

SEEDS = 100
IMPORTS = 15
LIVE = 1_000
EPISODES = 100_000
MOST_STEPS = 10

_TIMED_IMPORTS = """
from time import process_time as now
start = now()
import gymnasium
between = now()
import gymverse_envs
print(between - start, now() - between)
"""


def times() -> None:
    """Steps are the solver's, whose own time is left out. The ratio is to the median environment's reset."""
    measured = {env_id: _times_of(env_id) for env_id in list_envs()}
    usual = statistics.median(statistics.fmean(resets) for resets, _ in measured.values())
    rows = [("environment", "mean reset, ms", "ratio", "longest reset, ms", "mean step, ms")]
    for env_id, (resets, steps) in sorted(measured.items(), key=lambda item: -sum(item[1][0])):
        reset, step = statistics.fmean(resets), statistics.fmean(steps)
        rows.append((env_id, f"{reset:.2f}", f"{reset / usual:.1f}", f"{max(resets):.0f}", f"{step:.3f}"))
    print(table(rows))
    median_step = statistics.median(statistics.fmean(steps) for _, steps in measured.values())
    print(f"The median environment resets in {usual:.2f} ms and steps in {median_step:.3f} ms.")


def _times_of(env_id: str) -> tuple[list[float], list[float]]:
    env, resets, steps = gym.make(env_id, complexity=10).unwrapped, [], []
    for seed in range(SEEDS):
        began = time.process_time()
        observation, _ = env.reset(seed=seed)
        resets.append(1000 * (time.process_time() - began))
        player, over = solver(env_id), False
        while not over:
            action = player(observation)
            began = time.process_time()
            observation, _, terminated, truncated, _ = env.step(action)
            steps.append(1000 * (time.process_time() - began))
            over = terminated or truncated
    return resets, steps


def imports() -> None:
    runs = [subprocess.check_output([sys.executable, "-c", _TIMED_IMPORTS]).split() for _ in range(IMPORTS)]
    theirs, ours = (1000 * statistics.median(map(float, column)) for column in zip(*runs, strict=True))
    print(f"Gymnasium imports in {theirs:.0f} ms, and gymverse_envs adds {ours:.0f} ms: {ours / theirs:.2f} of it.")


def live() -> None:
    before, envs = _megabytes(), []
    for seed, env_id in enumerate(islice(cycle(list_envs()), LIVE)):
        envs.append(gym.make(env_id, complexity=10))
        _play(envs[-1], seed)
    after = _megabytes()
    print(f"With {len(envs):,} live environments: {after:.0f} MB, {after / before:.2f} times the bare process.")


def flat() -> None:
    """All environments take turns, and go through the levels, each episode on a new seed."""
    envs, sizes = [gym.make(env_id) for env_id in list_envs()], []
    for seed, env in enumerate(islice(cycle(envs), EPISODES)):
        _play(env, seed, {"complexity": seed // len(envs) % 10 + 1})
        if (seed + 1) % (EPISODES // 10) == 0:
            sizes.append(_megabytes())
    print(f"MB after each tenth of {EPISODES:,} episodes: {' '.join(f'{size:.1f}' for size in sizes)}")
    print(f"The last is {sizes[-1] / sizes[0]:.3f} times the first.")


def _play(env: Any, seed: int, options: dict[str, int] | None = None) -> None:
    env.reset(seed=seed, options=options)
    for _ in range(MOST_STEPS):
        if any(env.step(env.unwrapped.sample_action())[2:4]):
            break


def _megabytes() -> float:
    gc.collect()
    return float(psutil.Process().memory_info().rss) / 1e6


PARTS = {"times": times, "import": imports, "live": live, "flat": flat}

if __name__ == "__main__":
    if len(sys.argv) == 2:
        PARTS[sys.argv[1]]()
    else:
        for part in sys.argv[1:] or PARTS:
            subprocess.run([sys.executable, __file__, part], check=True)
