"""The options that the gate's subcommands and `synthesize` share."""

import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gymverse_envs import UsageError
from gymverse_envs.cli import Parser
from gymverse_envs.core import held
from gymverse_verifiers.measures.likeness import DEFAULT_EMBEDDER, NEAR_COPY_DISTANCE
from gymverse_verifiers.models.request_queue import REQUESTS_FILE, Ask, RequestQueue
from gymverse_verifiers.settings import DEFAULT_TIMEOUT
from gymverse_verifiers.verdicts import printable

_MOST_PROBLEMS_SHOWN = 10


def add_envs(parser: Parser) -> None:
    parser.add_argument("envs", metavar="ENV", nargs="+", help="an id, module:callable or path/to/file.py:callable")


def add_running(parser: Parser) -> None:
    add = parser.add_argument
    add("--timeout", type=float, default=DEFAULT_TIMEOUT, help="seconds for one reset or step (default: 10)")
    add("--jobs", type=int, help="environments examined at once (default: one for each core)")
    add("--json", action="store_true", help="print JSON")


def add_plot(parser: Parser) -> None:
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw it, as .png, .svg or .pdf")


def add_embedder(parser: Parser) -> None:
    add = parser.add_argument
    model = "the sentence-transformers model that compares the rules (default: %(default)s)"
    add("--embedder", metavar="MODEL", default=DEFAULT_EMBEDDER, help=model)
    meaning = "environments that are nearer are near-copies, unless a mechanic has changed (default: %(default)s)"
    add("--min-distance", metavar="D", type=_distance, default=NEAR_COPY_DISTANCE, help=meaning)


def _distance(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"write a number from 0 to 1, such as 0.25, not {text!r}")


def add_model_access(parser: Parser) -> None:
    add = parser.add_argument
    add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint; its key is read from OPENAI_API_KEY")
    add(
        "--replies", metavar="FILE", type=Path, action="append", default=[], help="a Batch output file; repeat for more"
    )


def add_judge(parser: Parser) -> None:
    parser.add_argument("--judge", metavar="MODEL", help="the model that judges by the rubric, and tries to cheat")
    parser.add_argument("--batch", metavar="DIR", type=Path, help=f"ask the judge through DIR/{REQUESTS_FILE}")
    add_model_access(parser)


@contextmanager
def open_judge(args: Namespace) -> Iterator[Ask | None]:
    if not args.judge:
        if args.batch or args.base_url or args.replies:
            raise UsageError("--batch, --base-url and --replies are for a judge. Name one with --judge MODEL.")
        yield None
        return
    if args.replies and not args.batch:
        raise UsageError("--replies needs --batch DIR, the folder from which the requests came.")
    queue = RequestQueue(args.batch, batch=bool(args.batch), base_url=args.base_url)
    if not args.batch:
        yield queue.judge(args.judge)
        return
    with held(args.batch, is_folder=True):
        queue.require_room(args.batch)
        take_replies(queue, args.replies)
        yield queue.judge(args.judge)
        files = queue.write_requests(args.batch)
    if queue.open_requests:
        print(waiting_note(len(queue.open_requests), files), file=sys.stderr)


def take_replies(queue: RequestQueue, files: Sequence[Path]) -> None:
    problems = queue.take_replies(files) if files else []
    for problem in problems[:_MOST_PROBLEMS_SHOWN]:
        print(f"gymverse: passed over: {printable(problem)}", file=sys.stderr)
    if len(problems) > _MOST_PROBLEMS_SHOWN:
        print(f"gymverse: passed over {len(problems) - _MOST_PROBLEMS_SHOWN} more lines.", file=sys.stderr)


def waiting_note(number: int, files: Sequence[Path]) -> str:
    named = " and ".join(map(str, files))
    return f"Open requests: {number}, in {named}. Have them answered, then run this again with --replies FILE."
