"""`gymverse diversity`."""

import json
from collections.abc import Sequence

from gymverse_envs import UsageError
from gymverse_envs.cli import Parser
from gymverse_envs.core import check_plot_file, installed
from gymverse_verifiers.cli import options
from gymverse_verifiers.measures.diversity import survey, tabulate
from gymverse_verifiers.measures.likeness import Embedder
from gymverse_verifiers.measures.plots import plot_diversity
from gymverse_verifiers.measures.profiles import profiles_of
from gymverse_verifiers.subjects import subjects_of


def run(argv: Sequence[str]) -> int:
    """Measure how much environments differ in what they do.

    The exit status is 1 if two are near-copies.
    """
    parser = Parser("diversity", run.__doc__, "GymVerse/ID-v0 my_env.py:MyEnv --plot map.png")
    parser.add_argument("envs", metavar="ENV", nargs="*", help="two or more (default: all that are installed)")
    options.add_embedder(parser)
    options.add_plot(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.read(argv)

    subjects = {subject.name: subject for env in args.envs or installed() for subject in subjects_of(env)}
    if len(subjects) < 2:
        raise UsageError("Name two environments or more. To set one beside ours, add GymVerse/ID-v0.")
    check_plot_file(args.plot)
    profiles = profiles_of(list(subjects.values()), Embedder(args.embedder))
    domains = {name: installed()[name].domain if name in installed() else "other" for name in subjects}
    found = {"embedder": args.embedder, **survey(profiles, domains, args.min_distance)}
    print(json.dumps(found, indent=2) if args.json else tabulate(found))
    if args.plot:
        plot_diversity(found["environments"], args.plot)
    return 1 if any(pair["near_copy"] for pair in found["pairs"]) else 0
