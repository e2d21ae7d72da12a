"""Train with the loop."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gymverse_envs import UsageError
from gymverse_envs.rollout import STORY_FILE
from gymverse_evolve.options import EvolveOptions
from gymverse_evolve.writer import Writer

if TYPE_CHECKING:
    from envrl_trl import EnvRLConfig, EnvRLTrainer

_LEAST_PERIOD = 2
_KEYS_OF_A_STORY = (b'"period":', b'"environments":')


def evolve(trainer: "EnvRLTrainer", options: EvolveOptions) -> dict[str, Any]:
    """Train while a model writes environments for the agent, and return what evolve.json holds.

    It goes on from the newest checkpoint in `output_dir`, if there is one. With Batch files, it raises
    `WaitingForReplies` whenever it needs some.
    """
    from gymverse_evolve.loop import Rounds  # this imports torch

    args = trainer.args
    writer = prepare(args, options)
    rounds = Rounds(trainer, options, writer, args.num_rollouts // (options.rounds + 1))
    if args.process_index == 0:
        writer.take_replies()
    trainer.add_callback(rounds)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*has no checkpoint yet")
            trainer.train(args.resume_from_checkpoint or True)
    finally:
        writer.stop()
        trainer.remove_callback(rounds)
    return rounds.story.to_dict(trainer.state.global_step)


def prepare(args: "EnvRLConfig", options: EvolveOptions) -> Writer:
    """Raises for what cannot work. It needs no model, and writes nothing."""
    if args.num_rollouts < (least := _LEAST_PERIOD * (options.rounds + 1)):
        raise UsageError(f"{options.rounds} rounds need num_rollouts of {least} or more. Raise it, or lower rounds.")
    if args.overwrite_output_dir:
        raise UsageError(
            "An evolving run always goes on where it stopped, since its replies have been paid for. Leave out "
            "overwrite_output_dir, and to start anew choose another output_dir."
        )
    run = Path(os.path.abspath(args.output_dir))
    if (story := run / STORY_FILE).exists() and not all(key in story.read_bytes() for key in _KEYS_OF_A_STORY):
        raise UsageError(f"{story} was not written by an evolving run, and would be replaced. Move it elsewhere.")
    return Writer(run, options)
