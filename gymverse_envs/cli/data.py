"""`gymverse data`."""

import os
from collections.abc import Sequence

from gymverse_envs.cli.options import Parser
from gymverse_envs.core.errors import UsageError, suggestion


def run(argv: Sequence[str]) -> int:
    """Download a benchmark's data.

    It goes to $GYMVERSE_CACHE, or else ~/.cache/gymverse. A download that breaks off resumes when it is run again.
    """
    from gymverse_envs.benchmarks.downloads import DATA, download
    from gymverse_envs.benchmarks.files import data_folder

    parser = Parser("data", run.__doc__, "alfworld")
    parser.add_argument("name", metavar="NAME", type=str.lower, help=", ".join(DATA))
    parser.add_argument("--out", metavar="DIR", help="another folder, to name later as data_dir")
    parser.add_argument("--mirror", metavar="URL", help="a host that has the same paths as the usual one")
    parser.add_argument("--if-missing", action="store_true", help="do nothing if you have put the data in its place")
    args = parser.read(argv)
    if args.name == "textworld":
        print("TextWorld needs no download: each game is generated when it is first played.")
        return 0
    if args.name not in DATA:
        raise UsageError(f"Unknown data {args.name!r}.{suggestion(args.name, DATA)} Choose from: {', '.join(DATA)}.")
    named = os.environ.get("ALFWORLD_DATA") if args.if_missing and args.name == "alfworld" else None
    folder = data_folder(args.name, args.out or named or None)
    is_there = args.if_missing and folder.is_dir() and any(folder.iterdir())
    is_new = not is_there and download(args.name, folder, args.mirror)
    print(f"{'Downloaded' if is_new else 'Already there'}: {folder}")
    return 0
