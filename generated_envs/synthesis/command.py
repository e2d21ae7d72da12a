"""`gymverse synthesize`."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from generated_envs.synthesis.briefs import commission
from generated_envs.synthesis.from_run import diagnosis_of
from generated_envs.synthesis.neighbours import Neighbours
from generated_envs.synthesis.pack import Pack, usual_namespace
from generated_envs.synthesis.report import tabulate, write_report
from generated_envs.synthesis.run_folder import MOST_CANDIDATES, RunFolder
from generated_envs.synthesis.workflow import Workflow
from gymverse_envs import UsageError
from gymverse_envs.cli import Parser
from gymverse_envs.core import DOMAINS, SPLITS, check_count, held, require_extra
from gymverse_verifiers.interface import (
    CERTIFICATE_SEEDS,
    REQUESTS_FILE,
    Embedder,
    RequestQueue,
    Settings,
    add_embedder,
    add_model_access,
    add_running,
    cores,
    printable,
    require_sandbox,
    take_replies,
    waiting_note,
)

_REMEMBERED = ("namespace", "model", "judge", "batch", "rounds", "max_tokens")
_MOST_TOPIC_CHARACTERS = 2000


def run(argv: Sequence[str]) -> int:
    """Have a language model write a pack of new environments.

    Run it again with the same --out to resume, or to add to the pack. The exit status is 0 whatever the yield, and 1
    if an error of the endpoint or the judge left work undone.
    """
    args = _parser().read(argv)
    require_extra("synth", "Synthesis", "ruff")
    folder = RunFolder(args.out)
    given = {name: getattr(args, name) for name in _REMEMBERED if getattr(args, name) is not None}
    plan = folder.plan({"batch": False, **given} if args.base_url else given, usual_namespace(args.out))
    pack = Pack(args.out, plan.namespace)
    pack.check_is_free()
    topics = read_topics(args.topic)
    wanted = _wanted(args, topics)
    if not (wanted or args.from_run or folder.candidates()):
        raise UsageError(f"Say what to write with --domain, from {', '.join(DOMAINS)}; or with --from-run.")
    if args.token_budget is not None:
        check_count("--token-budget", args.token_budget, least=0)
    settings = Settings(
        seeds=args.seeds, strict=True, sandbox=not args.no_sandbox, untrusted=True, timeout=args.timeout
    )
    jobs, concurrency = (
        check_count("--jobs", cores() if args.jobs is None else args.jobs),
        check_count("--concurrency", args.concurrency),
    )
    if settings.sandbox:
        require_sandbox("With --no-sandbox, the model's code runs with all your rights instead.")
    embedder, diagnosis = Embedder(args.embedder), args.from_run and diagnosis_of(args.from_run, pack)
    limits = {"max_tokens": plan.max_tokens, "token_budget": args.token_budget}
    queue = RequestQueue(folder.path, batch=plan.batch, base_url=args.base_url, **limits)

    with held(args.out, is_folder=True):
        queue.require_room(args.out)
        take_replies(queue, args.replies)
        folder.save_plan(plan)
        pack.begin()
        # A run that has gone on meanwhile has a new diagnosis, which waits until the last one's candidates are done.
        if diagnosis and not any(one.is_open(plan.rounds) for one in folder.candidates()):
            commission(folder, plan, diagnosis, args.count, " ".join(topics))
        candidates = folder.candidates(wanted, args.count)
        unseen = {env_id for one in candidates if one.brief for env_id in one.brief.unseen}
        work = Workflow(
            plan=plan,
            candidates=candidates,
            folder=folder,
            queue=queue,
            pack=pack,
            neighbours=Neighbours(plan.namespace, embedder, args.min_distance, unseen, settings),
            settings=settings,
            jobs=jobs,
            concurrency=max(concurrency, jobs),
            tell=lambda news: sys.stderr.write(f"{printable(news)}\n"),
        )
        work.run()
        files = queue.write_requests(args.out)
        report = write_report(work)
    print(json.dumps(report, indent=2) if args.json else tabulate(report))
    if queue.open_requests:
        print(waiting_note(len(queue.open_requests), files), file=sys.stderr)
    return 1 if work.errors else 0


def _parser() -> Parser:
    example = "--domain logic --count 8 --out my_pack --model Qwen/Qwen3-32B --base-url http://127.0.0.1:8000/v1"
    parser = Parser("synthesize", run.__doc__, example)
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="the pack's folder")
    add("--domain", type=str.lower, choices=DOMAINS, action="append", default=[], help="repeat for more")
    add("--topic", metavar="TEXT", action="append", default=[], help="what it is to be about; repeat for more")
    add(
        "--from-run",
        metavar="RUN",
        type=Path,
        help="in place of --domain, write what the agent of this run's episodes needs next; a --topic is then advice",
    )
    count = "environments to try, for each domain and topic or for the run (default: 1)"
    add("--count", type=int, default=1, metavar="N", help=count)
    add("--split", type=str.lower, choices=SPLITS, default="train", help="under which to list them (default: train)")
    add("--namespace", metavar="NAME", help="what the ids begin with (default: the folder's name in CamelCase)")
    add("--model", metavar="MODEL", help="the model that writes")
    add("--judge", metavar="MODEL", help="the model that judges and tries to cheat (default: the one that writes)")
    add("--batch", action="store_true", default=None, help=f"write the requests to DIR/{REQUESTS_FILE}, and stop")
    add_model_access(parser)
    add("--rounds", type=int, metavar="N", help="repairs allowed for a concept, and as many for its code (default: 3)")
    add("--max-tokens", type=int, metavar="N", help="the most tokens in one reply (default: the endpoint's own)")
    add("--token-budget", type=int, metavar="N", help="ask nothing new once the pack's replies have cost this many")
    add("--concurrency", type=int, default=8, metavar="N", help="environments written at once (default: 8)")
    add(
        "--seeds",
        type=int,
        default=CERTIFICATE_SEEDS,
        metavar="N",
        help="for each level (default: 200, as a certificate needs)",
    )
    add_embedder(parser)
    add("--no-sandbox", action="store_true", help="run the model's code with all your rights")
    add_running(parser)
    return parser


def read_topics(given: Sequence[str]) -> list[str]:
    topics = [" ".join(topic.split()) for topic in given]
    if any(len(topic) > _MOST_TOPIC_CHARACTERS for topic in topics):
        raise UsageError(f"A --topic may have {_MOST_TOPIC_CHARACTERS:,} characters at most.")
    return topics


def _wanted(args: Namespace, topics: Sequence[str]) -> list[tuple[str, str, str]]:
    if args.from_run and (args.domain or args.split != "train"):
        raise UsageError(
            "With --from-run, the run decides what is written, for training. Leave out --domain and --split."
        )
    if topics and not (args.domain or args.from_run):
        raise UsageError("A --topic needs a --domain.")
    wanted = list(dict.fromkeys(product(args.domain, topics or [""], [args.split])))
    check_count("--count", args.count, most=MOST_CANDIDATES // max(len(wanted), 1))
    return wanted
