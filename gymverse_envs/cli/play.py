"""`gymverse play`."""

import secrets
from collections.abc import Sequence
from contextlib import closing

from gymverse_envs.cli.options import Parser
from gymverse_envs.core.errors import check_count
from gymverse_envs.core.levels import check_level
from gymverse_envs.core.registry import draw_member
from gymverse_envs.rollout.pools import at_level, load_entries
from gymverse_envs.rollout.replies import Reply
from gymverse_envs.rollout.trajectory import EpisodeSpec, Trajectory


def run(argv: Sequence[str]) -> int:
    """Play one episode in the terminal."""
    parser = Parser("play", run.__doc__, "GymVerse/Mastermind-v0 --complexity 3")
    parser.add_argument("env", metavar="ENV", help="an id, module:callable or path/to/file.py:callable")
    parser.add_argument("--complexity", type=int, help="the level, up to the top that `gymverse list` shows")
    parser.add_argument("--seed", type=int, help="which instance to play (default: any)")
    parser.add_env_args()
    args = parser.read(argv)
    level = None if args.complexity is None else check_level(args.complexity)
    seed = secrets.randbelow(10**6) if args.seed is None else check_count("seed", args.seed, least=0)

    (pools,) = load_entries(args.env, dict(args.env_arg))
    with closing(draw_member(at_level(pools, level), seed)) as pool:
        trajectory = Trajectory(EpisodeSpec(pool, seed, pool.complexity and (level or pool.complexity))).start()
        episode = trajectory.episode
        print(f"{episode.env_id}, seed {seed}. Ctrl-D quits.\n\n{episode.final_observation}")
        while not trajectory.over:
            try:
                trajectory.take(Reply(input("> ")))
            except EOFError:
                print()
                return 0
            print("" if episode.error else episode.final_observation)
    if episode.error:
        print(f"The environment failed. {episode.error}")
        return 1
    verdict = "Won" if episode.success else "Out of turns" if episode.truncated else "Lost"
    print(f"{verdict}. Turns: {len(episode.steps)}. Reward: {episode.total_reward:g}.")
    return 0
