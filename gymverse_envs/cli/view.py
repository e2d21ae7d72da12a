"""`gymverse view`."""

from collections.abc import Sequence
from pathlib import Path

from gymverse_envs.cli.options import Parser
from gymverse_envs.core.errors import require_extra


def run(argv: Sequence[str]) -> int:
    """Look at evaluations or training runs in the browser, also while they are being written."""
    parser = Parser("view", run.__doc__, "runs/quickstart")
    what = "a run's folder, or an episode file; several are laid side by side"
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="+", help=what)
    parser.add_address(port=8001)
    args = parser.read(argv)
    require_extra("serve", "The viewer", "flask", "gunicorn")
    from gymverse_envs.serving import hosting
    from gymverse_envs.serving.run_index import index_runs
    from gymverse_envs.serving.viewer import make_viewer

    app = make_viewer(index_runs([path.expanduser() for path in args.paths]), args.token)
    hosting.run(app, hosting.listen(args.host, args.port, args.token), "The viewer is")
    return 0
