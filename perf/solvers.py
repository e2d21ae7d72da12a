"""Play every environment at every level with its solver and at random: python perf/solvers.py [EPISODES]

An episode's time includes making the instance. The ratio is to a random player's episodes in the same run.
"""

import sys
import time

from gymverse_envs import Score, evaluate, list_envs
from gymverse_envs.agents.report import table


def measure(env_id: str, agent: str, level: int, episodes: int) -> tuple[Score, float]:
    began = time.perf_counter()
    score = evaluate(env_id, agent, episodes=episodes, complexity=level).overall
    return score, (time.perf_counter() - began) / episodes


def main(episodes: int) -> None:
    rows = [("environment", "solver wins", "turns at 1, 10", "random wins at 1, 3, 7", "ms at 10", "ratio to random")]
    for env_id in list_envs():
        solved, blind = (
            {level: measure(env_id, agent, level, episodes) for level in range(1, 11)} for agent in ("solver", "random")
        )
        rows.append(
            (
                env_id,
                f"{sum(score.successes for score, _ in solved.values())} of {10 * episodes}",
                ", ".join(f"{solved[level][0].mean_turns:.0f}" for level in (1, 10)),
                ", ".join(f"{blind[level][0].success_rate:.1%}" for level in (1, 3, 7)),
                f"{1000 * solved[10][1]:.0f}",
                f"{solved[10][1] / blind[10][1]:.1f}",
            )
        )
    print(table(rows))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
