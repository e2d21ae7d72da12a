"""`gymverse eval`."""

import argparse
import gc
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import entry_points
from typing import Any

from gymverse_envs.cli.options import Parser, read_levels
from gymverse_envs.core.deadlines import DEFAULT_STEP_TIMEOUT
from gymverse_envs.core.references import load_reference
from gymverse_envs.evaluation.report import Report
from gymverse_envs.evaluation.running import evaluate
from gymverse_envs.rollout.pools import with_rewards


def run(argv: Sequence[str]) -> int:
    """Measure an agent's success per environment and level.

    The exit status is 1 if an episode was lost to an error. Run the command again to go on with those.
    """
    example = "GymVerse/Logic-v0 --agent random --episodes 50 --complexity 1,5,10 --out runs/random"
    parser = Parser("eval", run.__doc__, example)
    add_options(parser, agent="solver")
    args = vars(parser.read(argv))

    as_json = args.pop("json")
    report = evaluate_with(args, "solver")
    print(json.dumps(report.to_dict(), indent=2) if as_json else report)
    return 1 if report.overall.errors else 0


def add_options(parser: Parser, agent: str, levels: str | None = None) -> None:
    add = parser.add_argument
    add("envs", metavar="ENV", nargs="*", help="an id, module:callable, path/to/file.py:callable or a data file")
    add("--reward-funcs", "--reward_funcs", metavar="FILE.py:NAME", nargs="+", help="what scores a data file's answers")
    add("--config", metavar="RECIPE", help="evaluate as this training recipe does; other options beat it")
    add("--agent", help=f"solver, random, hf:MODEL, vllm:MODEL, openai:MODEL or FILE.py:NAME (default: {agent})")
    add("--episodes", type=int, help="for each ENV and level (default: about 20, or all of a benchmark's tasks)")
    add("--repeats", metavar="K", type=int, default=1, help="play each instance K times, and report pass@K and pass^K")
    usual = levels or "the environment's own"
    add("--complexity", metavar="LEVELS", default=levels, help=f"such as 3, 1,5,10 or 1-4 (default: {usual})")
    add("--out", metavar="DIR", help="where to write episodes.jsonl, and to resume from")
    add("--seed", type=int, help="picks the instances (default: 0, or a secret one where the agent could rehearse)")
    parser.add_env_args()
    add("--max-turns", type=int, help="end every episode after this many turns at the latest")
    add("--raw-replies", action="store_true", help="hand the environment the whole reply, tags and all")
    add("--base-url", metavar="URL", help="the endpoint of openai:MODEL")
    add("--extra-body", metavar="JSON", type=_json, help='more fields for its requests, such as {"top_k": 20}')
    add("--system", metavar="TEXT", help="a system message")
    add("--temperature", type=float, help="default: 0.6 for hf: and vllm:, the endpoint's own for openai:")
    add("--max-tokens", type=int, help="in one reply (default: none for openai:; else 512, or 8192 if it thinks)")
    add("--max-prompt-tokens", type=int, help="of a local model's prompt (default: as trained, else its context)")
    parser.add_conversation()
    add("--concurrency", type=int, help="episodes played at once (default: depends on the agent)")
    add("--reuse", action="store_true", help="keep the episodes in --out, though the agent or an ENV has changed")
    add("--json", action="store_true", help="print JSON")


def evaluate_with(options: Mapping[str, Any], usual_agent: str) -> Report:
    """Takes what `add_options` reads, less --json."""
    args = dict(options)
    with redirect_stdout(sys.stderr):  # environments and engines may print
        args["env_args"] = dict(args.pop("env_arg"))
        args["complexity"] = None if args["complexity"] is None else read_levels(args["complexity"])
        args["prompt"] = args["prompt"] and load_reference(args["prompt"])
        if recipe := args.pop("config"):
            (read_protocol,) = entry_points(group="gymverse.recipes", name="protocol")
            unset = {"envs": [], "raw_replies": False, "step_timeout": DEFAULT_STEP_TIMEOUT}
            given = {name for name, value in args.items() if value != unset.get(name)}
            args |= {name: value for name, value in read_protocol.load()(recipe).items() if name not in given}
        args["envs"] = with_rewards(args["envs"], reward_funcs=args.pop("reward_funcs"))
        args["agent"] = args["agent"] or usual_agent
        with _rare_full_collections():
            return evaluate(**args, progress=True)


@contextmanager
def _rare_full_collections() -> Iterator[None]:
    """A full garbage collection walks every finished episode, and all that are under way wait for it."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 50 * old)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"it is not JSON: {error}") from None
