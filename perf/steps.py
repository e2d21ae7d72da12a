"""Steps per CPU second under random commands, beside gem-llm 0.1.0's hard games: python perf/steps.py

It needs `pip install gem-llm==0.1.0`, best in an environment of its own. Both sides run unwrapped, draw their own
random commands, and take turns, so that a busy machine slows both. Each figure is the median of the rounds.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import gem
import gymnasium as gym

from gymverse_envs.evaluation.report import table

ROUNDS = 7
STEPS = 20_000


def rates(env: Any, sample: Callable[[], str], seed: int) -> tuple[float, float, float]:
    """Steps per CPU second of the whole loop and of `step` alone, and steps per episode."""
    clock, stepping, episodes = time.perf_counter, 0.0, 1
    env.reset(seed=seed)
    began, began_cpu = clock(), time.process_time()
    for _ in range(STEPS):
        action = sample()
        before = clock()
        result = env.step(action)
        stepping += clock() - before
        if result[2] or result[3]:
            env.reset()
            episodes += 1
    whole = STEPS / (time.process_time() - began_cpu)
    return whole, whole * (clock() - began) / stepping, STEPS / episodes


def main() -> None:
    rows = [("game", "counting", "ours", "GEM", "ratio")]
    for name in ("Mastermind", "Minesweeper"):
        ours: Any = gym.make(f"GymVerse/{name}-v0", complexity=7).unwrapped
        theirs = gem.make(f"game:{name}-v0-hard")
        rounds = [
            (rates(ours, ours.sample_action, seed), rates(theirs, theirs.sample_random_action, seed))
            for seed in range(ROUNDS)
        ]
        for at, what in enumerate(("with resets and sampling", "step alone", "steps an episode")):
            mine, other = (statistics.median(pair[side][at] for pair in rounds) for side in (0, 1))
            rows.append((name, what, f"{mine:,.1f}", f"{other:,.1f}", f"{mine / other:.2f}"))
    print(table(rows))


if __name__ == "__main__":
    main()
