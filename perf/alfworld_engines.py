"""ALFWorld's native engine beside the reference, in CPU time. Both play the same commands, and must say the same.

python perf/alfworld_engines.py DATA_DIR [GAMES]
"""

import sys
import time
from random import Random
from statistics import fmean
from typing import Any

import gymnasium as gym
import psutil

from gymverse_envs.benchmarks.alfworld import rules

ID = "GymVerse/ALFWorld-v0"
LIVE_EPISODES = 128
NATIVE_ROUNDS = 20
"""Its work is too short to time once. Each round starts with no game loaded."""


def walk(env: Any, task: int) -> list[str]:
    """Some of the oracle's plan, and then commands drawn verb first, so that rare verbs come up too."""
    rng = Random(task)
    info, actions = env.reset(options={"task": task})[1], []
    planned = env.oracle()[: rng.randrange(8)]
    while info["admissible_actions"]:
        by_verb = {
            action.split()[0]: action for action in sorted(info["admissible_actions"], key=lambda _: rng.random())
        }
        actions.append(planned.pop(0) if planned else rng.choice(list(by_verb.values())))
        info = env.step(actions[-1])[4]
    return actions


def measure(env: Any, tasks: list[int], walks: dict[int, list[str]]) -> tuple[float, float, list[Any]]:
    """Seconds for a reset and for a step, and all that was seen."""
    resetting = stepping = 0.0
    seen = []
    for task in tasks:
        began = time.process_time()
        seen.append(env.reset(options={"task": task}))
        ready = time.process_time()
        seen += [env.step(action) for action in walks[task]]
        resetting, stepping = resetting + ready - began, stepping + time.process_time() - ready
    return resetting / len(tasks), stepping / (len(seen) - len(tasks)), seen


def main(data_dir: str, games: str = "12") -> None:
    live = [gym.make(ID, data_dir=data_dir) for _ in range(LIVE_EPISODES)]
    for task, env in enumerate(live):
        env.step(env.reset(options={"task": task})[1]["admissible_actions"][0])
    print(f"{LIVE_EPISODES} live episodes: {psutil.Process().memory_info().rss / 1e6:.0f} MB for the whole process")

    live.clear()
    native: Any = gym.make(ID, data_dir=data_dir, split="valid_seen", strict=True).unwrapped
    first, *tasks = Random(0).sample(range(native.num_tasks), int(games) + 1)
    walks = {task: walk(native, task) for task in (first, *tasks)}
    rounds = []
    for _ in range(NATIVE_ROUNDS):
        rules.load_game.cache_clear()
        rules._goal.cache_clear()
        rounds.append(measure(native, tasks, walks)[:2])
    ours = fmean(one[0] for one in rounds), fmean(one[1] for one in rounds), measure(native, tasks, walks)[2]
    reference = gym.make(ID, data_dir=data_dir, split="valid_seen", strict=True, engine="reference").unwrapped
    measure(reference, [first], walks)
    theirs = measure(reference, tasks, walks)
    if ours[2] != theirs[2]:
        sys.exit(
            f"The engines differ: {next(pair for pair in zip(ours[2], theirs[2], strict=True) if pair[0] != pair[1])}"
        )
    print(f"{len(tasks)} games and {len(ours[2]) - len(tasks)} steps, with the same text from both")
    for name, mine, other in zip(("reset of a new game", "step"), ours[:2], theirs[:2], strict=True):
        print(f"{name}: native {mine * 1e3:.3f} ms, reference {other * 1e3:.1f} ms, ratio {other / mine:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
