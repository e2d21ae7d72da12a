"""`gymverse demos`."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from itertools import cycle
from pathlib import Path
from random import Random

from gymverse_envs.agents.evaluation import MAX_EPISODES, choose_prompt
from gymverse_envs.agents.game import Game
from gymverse_envs.agents.players import SolverPlayer, has_solver
from gymverse_envs.agents.prompt import Prompt
from gymverse_envs.agents.references import load_reference
from gymverse_envs.agents.rollouts import TRAINING_SEEDS, play_out
from gymverse_envs.agents.sources import distinct, load_entries
from gymverse_envs.cli.options import Parser, read_levels
from gymverse_envs.core.errors import UsageError, check_count
from gymverse_envs.core.storage import written_whole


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
    add("--history", type=int, help="past observation-action pairs in a prompt (default: all)")
    add("--prompt", metavar="FILE.py:CLASS", help="your own subclass or instance of Prompt")
    args = parser.read(argv)
    episodes, rng = check_count("episodes", args.episodes, most=MAX_EPISODES), Random(f"demos/{args.seed}")
    levels = read_levels(args.complexity or "") or [0]
    if args.out.exists():
        raise UsageError(f"{args.out} is there already. Delete it, or name another file.")

    won = rows = 0
    with ExitStack() as cleanup:
        cleanup.enter_context(redirect_stdout(sys.stderr))
        prompt = choose_prompt(args.prompt and load_reference(args.prompt), "solver", args.history)
        entries = load_entries(args.envs, dict(args.env_arg))
        for source in distinct(entries):
            cleanup.callback(source.close)
            if not has_solver(source):
                raise UsageError(f"{source.name} has no solver, so there is nothing to demonstrate.")
        games = (
            Game(source, seed, (level or source.complexity) if source.complexity or source.num_tasks else 0)
            for sources in entries
            for level in levels
            for seed, source in zip(rng.sample(TRAINING_SEEDS, episodes), cycle(sources))
        )
        total = len(entries) * len(levels) * episodes
        with written_whole(args.out) as file:
            for game in tqdm(play_out(games, SolverPlayer(), 1), total=total, unit="episode", leave=False):
                if game.episode.error:
                    raise UsageError(f"{game.episode.name} failed at seed {game.episode.seed}. {game.episode.error}")
                if game.episode.success:
                    won, rows = won + 1, rows + len(game.episode.steps)
                    file.writelines(_lines(game, prompt))
            if not won:
                raise UsageError("The solver won no episode, so nothing was written.")
    print(f"Wrote {rows:,} turns to {args.out}, from the {won:,} of {total:,} episodes that were won.")
    return 0


def _lines(game: Game, prompt: Prompt) -> Iterator[str]:
    for situation, step in zip(game.situations, game.episode.steps, strict=False):
        completion = [{"role": "assistant", "content": prompt.reply(step.action)}]
        yield json.dumps({"prompt": prompt.messages(situation), "completion": completion}) + "\n"
