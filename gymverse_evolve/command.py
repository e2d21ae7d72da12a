"""`gymverse evolve`."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields
from typing import TYPE_CHECKING, Any

from gymverse_envs.cli import Parser, refuse_unknown_options
from gymverse_envs.core import require_extra
from gymverse_envs.evaluation import percent, table
from gymverse_evolve.options import EvolveOptions
from gymverse_evolve.running import evolve, prepare
from gymverse_evolve.writer import WaitingForReplies
from gymverse_verifiers.interface import printable

if TYPE_CHECKING:
    from envrl_trl import EnvRLTrainer

HELD_OUT = "GymVerse/OOD-v0"


def run(argv: Sequence[str]) -> int:
    """Train while a language model writes new environments for the agent.

    It takes every option of `gymverse train` too, and --config. Without eval_envs, it measures on GymVerse/OOD-v0.
    Run the same command again to go on after a stop.
    """
    parser = _parser()
    own, rest = parser.parse_known_args(argv)
    options = EvolveOptions(**vars(own))
    require_extra("train", "Training", "torch", "trl", "peft", "matplotlib")
    from envrl_trl.interface import make_parser, read_options, run_with

    refuse_unknown_options(rest, [*make_parser()[1], *map(_flag, vars(own))], parser.prog)
    script, model, args = read_options(rest)
    script.eval_envs = script.eval_envs or [HELD_OUT]
    prepare(args, options)
    args.resume_from_checkpoint = args.resume_from_checkpoint or True

    def drive(trainer: "EnvRLTrainer") -> None:
        story = evolve(trainer, options)
        if args.process_index == 0:
            print(f"\n{tabulate(story)}\n", file=sys.stderr if script.json else stdout)

    stdout = sys.stdout  # training sends what is printed to the standard error
    try:
        return run_with(script, model, args, drive)
    except WaitingForReplies as waiting:
        if args.process_index == 0:
            print(waiting, file=sys.stderr)
        return 0


def tabulate(story: Mapping[str, Any]) -> str:
    rows: list[tuple[str, ...]] = (
        [("start", "", "", "", "", percent(story["start"]["held_out"]["success"]))] if story["start"] else []
    )
    for one in story["rounds"]:
        counts = (str(len(one[name])) for name in ("admitted", "retired", "rejected"))
        success = percent(one["held_out"] and one["held_out"]["success"])
        rows.append((str(one["round"]), *counts, f"{sum(one['tokens'].values()):,}", success))
    header = ("round", "admitted", "retired", "rejected", "writer's tokens", "held-out success")
    problems = [f"In round {one['round']}: {printable(one['problem'])}" for one in story["rounds"] if one["problem"]]
    return "\n".join([table([header, *rows]), *problems])


def _parser() -> Parser:
    example = "--config run.yaml --writer Qwen/Qwen3-32B --base-url http://127.0.0.1:8000/v1 --rounds 10"
    parser = Parser("evolve", run.__doc__, example)
    for option in fields(EvolveOptions):
        flag = dict(option.metadata) | ({} if option.default is MISSING else {"default": option.default})
        flag["help"] += " (default: %(default)s)" if flag.get("default") else ""
        parser.add_argument(_flag(option.name), **flag)
    return parser


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
