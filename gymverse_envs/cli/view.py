"""`gymverse view`."""

from collections.abc import Sequence
from pathlib import Path

from gymverse_envs.cli.options import Parser
from gymverse_envs.core.errors import require_extra


def run(argv: Sequence[str]) -> int:
    """Look at an evaluation or a training run in the browser, also while it is being written."""
    parser = Parser("view", run.__doc__, "runs/quickstart")
    parser.add_argument("path", metavar="PATH", type=Path, help="a run's folder, or an episode file")
    parser.add_address(port=8001)
    args = parser.read(argv)
    require_extra("serve", "The viewer", "flask", "gunicorn")
    from gymverse_envs.serving import hosting
    from gymverse_envs.serving.run_index import RunIndex
    from gymverse_envs.serving.viewer import make_viewer

    app = make_viewer(RunIndex(args.path.expanduser()), args.token)
    hosting.run(app, hosting.listen(args.host, args.port, args.token), "The viewer is")
    return 0
