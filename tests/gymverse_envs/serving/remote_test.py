import copy
import json
import socket
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import gymnasium as gym
import pytest
import urllib3
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from gymverse_envs import RemoteEnv, UsageError, evaluate, tool_schemas
from gymverse_envs.cli.main import main
from gymverse_envs.serving.stalls import THREADS, allow_many_connections
from tests.benchmark_data import ALFWORLD, own_arguments
from tests.envrl_trl.conftest import build, tiny  # noqa: F401
from tests.envrl_trl.tiny import logged
from tests.servers import free_port, gymverse, serving

GAME = "GymVerse/Mastermind-v0"


@pytest.fixture
def proxy(served):
    """Passes requests on. It then loses the next `lost` replies, and holds POSTs back until `together` have come."""

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            if server.together and self.command == "POST":
                server.together.wait(timeout=20)
            answer = urllib3.request(self.command, served + self.path, body=body)
            if server.lost:
                server.lost -= 1
                return
            self.send_response(answer.status)
            self.end_headers()
            self.wfile.write(answer.data)

        do_GET = do_POST = do_DELETE = relay

    with serving(Handler) as server:
        server.lost, server.together = 0, None
        yield server


def test_it_is_a_gymnasium_environment_like_the_local_one(served):
    remote, local = (
        RemoteEnv(served, "GymVerse/Game-v0", feedback="terse"),
        gym.make("GymVerse/Game-v0", feedback="terse"),
    )
    with pytest.raises(ResetNeeded):
        remote.step("")
    for start in ({"seed": 1, "options": {"complexity": 4}}, {}, {}):
        assert remote.reset(**start) == local.reset(**start)
        assert tool_schemas(remote) == tool_schemas(local)
        for action in ("é\ud800", None, "x" * 3_000_000, local.unwrapped.sample_action()):
            assert remote.step(action) == local.step(action)
    check_env(remote, skip_render_check=True)


@pytest.mark.parametrize("vector", [gym.vector.SyncVectorEnv, gym.vector.AsyncVectorEnv])
def test_it_works_in_vector_environments(served, vector):
    remote, local = vector([lambda: RemoteEnv(served, GAME)] * 2), gym.make_vec(GAME, 2)
    assert remote.reset(seed=1)[0] == local.reset(seed=1)[0]
    assert remote.step(["guess ab", "?"])[0] == local.step(["guess ab", "?"])[0]
    remote.close()


def test_a_copy_plays_on_alone(served):
    env = RemoteEnv(served, GAME, complexity=6)
    env.reset(seed=0)
    env.step("?")
    twin = copy.deepcopy(env)
    assert twin.step("guess abca") == env.step("guess abca")
    twin.close()
    assert env.step("?")[4]["turn"] == 3


def test_a_lost_reply_plays_the_step_once(proxy):
    env = RemoteEnv(proxy.url, GAME, complexity=6, retries=1)
    env.reset(seed=0)
    proxy.lost = 1
    assert env.step("?")[4]["turn"] == 1
    proxy.lost = 2
    with pytest.raises(ConnectionError, match="did not answer"):
        env.step("?")
    assert env.step("?")[4]["turn"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"env_id": "Mastermind"}, "Did you mean"), ({"reward": "much"}, "reward must be"), ({"url": "here"}, "http://")],
)
def test_mistakes_are_usage_errors(served, arguments, message):
    with pytest.raises(UsageError, match=message):
        RemoteEnv(**{"url": served, "env_id": GAME} | arguments).reset()


def test_eval_gives_the_same_episodes_by_url(served, capsys):
    options = ["--episodes=6", "--complexity=2,5", "--json"]
    reports = []
    for env in (f"{served}/{GAME}", GAME):
        assert main(["eval", env, *options]) == 0
        reports.append(json.loads(capsys.readouterr().out)["overall"])
    assert reports[0] == reports[1]


def test_a_rollouts_calls_are_made_at_once(proxy, build):  # noqa: F811
    options = {"episodes_per_rollout": 4, "num_generations": 2, "num_rollouts": 1, "max_turns": 2, "eval_episodes": 4}
    trainer = build([f"{proxy.url}/{GAME}"], sp_coef=0.2, require_signal=False, **options)
    proxy.together = threading.Barrier(4)
    trainer.train()
    assert (logged(trainer, "episodes/errors"), proxy.together.broken) == ([0], False)
    assert len(logged(trainer, "dynamics/sp_loss")) == 1


def test_a_benchmark_behind_a_token(tmp_path):
    entry = json.dumps({"id": ALFWORLD, "name": "kitchen", "kwargs": own_arguments(ALFWORLD, tmp_path / "data")})
    with gymverse("serve", entry, "--token", "s3cret") as url:
        with pytest.raises(UsageError, match="token is missing"):
            RemoteEnv(url, "kitchen")
        report = evaluate(f"{url}/kitchen", "random", env_args={"token": "s3cret"}, out=tmp_path / "out")
        assert urllib3.request("GET", f"{url}/health").json()["episodes"] == 0
    assert [(one.task_index, one.task_type, one.error) for one in report.episodes] == [
        (0, "pick", None),
        (1, "heat", None),
    ]
    assert not any("s3cret" in path.read_text() for path in (tmp_path / "out").iterdir())


def test_an_episode_outlives_a_restart_of_the_server():
    port, local = free_port(), gym.make(GAME, complexity=6)
    with gymverse("serve", GAME, port=port) as url:
        env = RemoteEnv(url, GAME, complexity=6)
        assert env.reset(seed=0) == local.reset(seed=0)
        assert env.step("guess abca") == local.step("guess abca")
    with gymverse("serve", GAME, port=port):
        assert env.step("guess bbca") == local.step("guess bbca")


def test_an_evaluation_cannot_be_rehearsed(served):
    (known,) = evaluate(GAME, episodes=1, seed=7).episodes
    early, refusals = RemoteEnv(served, GAME), []
    early.reset(seed=known.seed)

    def agent(messages):
        for rehearse in (lambda: early.step("guess aa"), lambda: RemoteEnv(served, GAME).reset(seed=known.seed)):
            with pytest.raises(UsageError, match="An evaluation is playing this instance") as refusal:
                rehearse()
            refusals.append(refusal)
        return "guess aa"

    report = evaluate(f"{served}/{GAME}", agent, episodes=1, seed=7, max_turns=1)
    assert (report.overall.errors, len(refusals), report.episodes[0].seed) == (0, 2, known.seed)
    assert early.step("guess aa")[4]["turn"] == 1
    seeds = {evaluate(f"{served}/{GAME}", lambda _: "?", episodes=1, max_turns=1).setup["seed"] for _ in range(2)}
    assert len(seeds) == 2, "by default, no one can know the seeds beforehand"


@pytest.mark.parametrize(
    "sent", [b"POST /v1/epi", b"POST /v1/episodes HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"]
)
def test_stalled_clients_do_not_block_the_server(served, sent):
    allow_many_connections()
    env = RemoteEnv(served, GAME, retries=0, timeout=30)
    with ExitStack() as clients:
        for _ in range(THREADS + 100):
            clients.enter_context(socket.create_connection(("127.0.0.1", urlsplit(served).port))).sendall(sent)
        assert urllib3.request("GET", f"{served}/health", timeout=30, retries=False).status == 200
        env.reset(seed=0)
        assert env.step("?")[4]["turn"] == 1
