"""`gymverse serve`."""

import json
from collections.abc import Sequence

from gymverse_envs.cli.options import Parser
from gymverse_envs.core.errors import UsageError, check_count, require_extra
from gymverse_envs.core.registry import MIXTURES, list_envs
from gymverse_envs.rollout.pools import Entry


def run(argv: Sequence[str]) -> int:
    """Serve environments over REST and OpenEnv's WebSocket, with a playground.

    Without ENV, it serves every installed environment and the mixtures, but no benchmark.
    """
    parser = Parser("serve", run.__doc__, "GymVerse/Logic-v0 --port 8000 --solver")
    add = parser.add_argument
    add("envs", metavar="ENV", nargs="*", help='what eval takes, or JSON: {"id": ..., "name": ..., "kwargs": {...}}')
    parser.add_env_args()
    parser.add_address(port=8000)
    add("--max-episodes", type=int, default=10_000, help="live at once (default: 10000)")
    add("--idle-seconds", type=int, default=3600, help="after which an episode expires (default: 3600)")
    add("--solver", action="store_true", help="let any client watch the solver; this gives answers away")
    args = parser.read(argv)
    require_extra("serve", "The server", "flask", "flask_sock", "gunicorn")
    from gymverse_envs.serving import hosting
    from gymverse_envs.serving.app import make_app
    from gymverse_envs.serving.arena import Arena
    from gymverse_envs.serving.catalogue import offers_of

    limits = (
        check_count("--max-episodes", args.max_episodes),
        check_count("--idle-seconds", args.idle_seconds, 1, 10**8),
    )
    entries = list(map(_entry, args.envs)) or ["GymVerse/ID-v0", *MIXTURES, *list_envs(namespace=None)]
    with hosting.listen(args.host, args.port, args.token) as listener:
        arena = Arena(offers_of(entries, dict(args.env_arg)), *limits)
        hosting.run(make_app(arena, args.token, args.solver), listener, "The playground and the API are")
    return 0


def _entry(text: str) -> Entry:
    try:
        return json.loads(text) if text.lstrip().startswith("{") else text
    except ValueError as error:
        raise UsageError(f"The entry that begins with {text[:12]} is not JSON: {error}.") from None
