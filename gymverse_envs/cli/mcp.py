"""`gymverse mcp`."""

import os
import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import count

from gymverse_envs.cli.options import Parser
from gymverse_envs.core.errors import check_count, require_extra
from gymverse_envs.core.levels import check_level
from gymverse_envs.rollout.pools import at_level, load_entries
from gymverse_envs.serving.tool_play import ToolPlay


def run(argv: Sequence[str]) -> int:
    """Offer an environment's commands to an MCP host, over standard input and output."""
    parser = Parser("mcp", run.__doc__, "GymVerse/Mastermind-v0 --complexity 3")
    parser.add_argument("env", metavar="ENV", help="an id, module:callable or path/to/file.py:callable")
    parser.add_argument("--complexity", type=int, help="the level, up to the top that `gymverse list` shows")
    parser.add_argument("--seed", type=int, help="of the first episode; each next one has the next (default: any)")
    parser.add_env_args()
    args = parser.read(argv)
    level = None if args.complexity is None else check_level(args.complexity)
    seed = secrets.randbits(30) if args.seed is None else check_count("seed", args.seed, least=0)
    require_extra("mcp", "The MCP server", "mcp")
    from gymverse_envs.serving.mcp_server import START, serve_mcp

    with _output_diverted():
        (pools,) = load_entries(args.env, dict(args.env_arg))
        play = ToolPlay(at_level(pools, level), [START])
    serve_mcp(play, count(seed), level)
    return 0


@contextmanager
def _output_diverted() -> Iterator[None]:
    """Standard output is the host's alone, so not even a child process of the environment may write to it."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
