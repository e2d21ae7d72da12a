"""`gymverse demos`."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from itertools import cycle
from pathlib import Path
from random import Random

from gymverse_envs.agents.scripted import SolverAgent, as_demonstration, has_solver
from gymverse_envs.cli.options import Parser, read_levels
from gymverse_envs.core.deadlines import check_timeout
from gymverse_envs.core.errors import UsageError, check_count
from gymverse_envs.core.references import load_reference
from gymverse_envs.core.storage import held, json_line, written_whole
from gymverse_envs.evaluation.plans import MAX_EPISODES
from gymverse_envs.evaluation.running import choose_prompt
from gymverse_envs.rollout.conversation import messages_at
from gymverse_envs.rollout.loop import TRAINING_SEEDS, play_episodes
from gymverse_envs.rollout.pools import distinct, load_entries
from gymverse_envs.rollout.prompt import Prompt
from gymverse_envs.rollout.replies import assistant_message
from gymverse_envs.rollout.trajectory import EpisodeSpec, Trajectory


def run(argv: Sequence[str]) -> int:
    """Write the solvers' episodes as a data set for TRL's SFTTrainer.

    Each line is one turn, with the prompt that train and eval would build. The seeds are never evaluation's.
    """
    from tqdm import tqdm

    parser = Parser("demos", run.__doc__, "GymVerse/Logic-v0 --episodes 200 --complexity 1-3 --out demos.jsonl")
    add = parser.add_argument
    add("envs", metavar="ENV", nargs="+", help="an id, module:callable or path/to/file.py:callable")
    add("--out", metavar="FILE", type=Path, required=True, help="a new JSON Lines file")
    add("--episodes", type=int, default=100, help="for each ENV and level (default: 100)")
    add("--complexity", metavar="LEVELS", help="such as 3, 1,5,10 or 1-4 (default: the environment's own)")
    add("--seed", type=int, default=0, help="picks the instances (default: 0)")
    parser.add_env_args()
    parser.add_conversation()
    args = parser.read(argv)
    episodes, rng = check_count("episodes", args.episodes, most=MAX_EPISODES), Random(f"demos/{args.seed}")
    levels = read_levels(args.complexity or "") or [0]

    won = rows = 0
    with ExitStack() as cleanup:
        cleanup.enter_context(redirect_stdout(sys.stderr))
        _require_new(args.out)
        cleanup.enter_context(held(args.out))
        given = args.prompt and load_reference(args.prompt)
        switches = {"tools": args.tools, "reasoning": args.reasoning, "list_actions": args.list_actions}
        prompt = choose_prompt(given, "solver", args.history, args.layout, **switches)
        entries = load_entries(args.envs, dict(args.env_arg), step_timeout=check_timeout(args.step_timeout))
        for pool in distinct(entries):
            cleanup.callback(pool.close)
            if not has_solver(pool):
                raise UsageError(f"{pool.name} has no solver, so there is nothing to demonstrate.")
        specs = (
            EpisodeSpec(pool, seed, (level or pool.complexity) if pool.complexity or pool.num_tasks else 0)
            for pools in entries
            for level in levels
            for seed, pool in zip(rng.sample(TRAINING_SEEDS, episodes), cycle(pools))
        )
        waiting = (Trajectory(spec, prompt) for spec in specs)
        played = play_episodes(waiting, SolverAgent(), step_timeout=args.step_timeout)
        total = len(entries) * len(levels) * episodes
        with written_whole(args.out) as file:
            for trajectory in tqdm(played, total=total, unit="episode", leave=False):
                episode = trajectory.episode
                if episode.error:
                    raise UsageError(f"{episode.name} failed at seed {episode.seed}. {episode.error}")
                if episode.success:
                    won, rows = won + 1, rows + len(episode.steps)
                    file.writelines(_lines(as_demonstration(trajectory, prompt), prompt))
            if not won:
                raise UsageError("The solver won no episode, so nothing was written.")
            _require_new(args.out)
    print(f"Wrote {rows:,} turns to {args.out}, from the {won:,} of {total:,} episodes that were won.")
    return 0


def _require_new(file: Path) -> None:
    if os.path.lexists(file):
        raise UsageError(f"{file} is there already. Delete it, or name another file.")


def _lines(trajectory: Trajectory, prompt: Prompt) -> Iterator[str]:
    tools = {"tools": trajectory.tools} if trajectory.tools else {}
    for turn, reply in enumerate(trajectory.replies):
        completion = [assistant_message(reply, prompt.tools, turn)]
        yield json_line({"prompt": messages_at(prompt, trajectory, turn), "completion": completion, **tools})
