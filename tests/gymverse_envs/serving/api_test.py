"""The REST routes: in process for their logic, and under the real server for the rest."""

import http.client
import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium as gym
import pytest
import urllib3

from gymverse_envs import list_envs
from gymverse_envs.cli.main import main
from gymverse_envs.serving.app import make_app
from gymverse_envs.serving.arena import Arena
from gymverse_envs.serving.catalogue import offers_of
from gymverse_envs.serving.protocol import MAX_BODY_BYTES
from tests.servers import gymverse
from tests.toy_envs import Endless, Fragile, Plain

GAME = "GymVerse/Mastermind-v0"


class Gossip(Plain):
    def reset(self, *, seed=None):
        return "Say yes.", {"answer": "yes", "env_id": "gossip"}


class Slow(Endless):
    """Loses count if two steps overlap."""

    steps = 0

    def step(self, action):
        before = self.steps
        time.sleep(0.02)
        self.steps = before + 1
        return str(self.steps), 0.0, False, False, {}


def client(most=100, token=None, solver=False):
    offers = offers_of([GAME, "GymVerse/Logic-v0", Gossip, Slow, {"id": Fragile, "kwargs": {"always": True}}])
    return make_app(Arena(offers, most, 60), token, solver).test_client()


def started(api, env_id=GAME, **fields):
    return f"/v1/episodes/{api.post('/v1/episodes', json={'env_id': env_id, **fields}).json['id']}"


def step(api, episode, action="guess aa", **fields):
    return api.post(f"{episode}/step", json={"action": action, **fields})


def refusal(response):
    return response.status_code, response.json["error"]["code"]


def test_an_episode_takes_the_environments_arguments():
    api, fields = client(), {"complexity": 4, "feedback": "terse", "reward": "dense"}
    env = gym.make("GymVerse/Logic-v0", **fields)
    response = api.post("/v1/episodes", json={"env_id": "GymVerse/Logic-v0", "seed": 5, **fields})
    assert response.status_code == 201
    assert [response.json["observation"], response.json["info"]] == json.loads(json.dumps(env.reset(seed=5)))
    episode = f"/v1/episodes/{response.json['id']}"
    assert list(step(api, episode, "?").json.values()) == json.loads(json.dumps(env.step("?")))
    assert api.delete(episode).status_code == 204
    assert refusal(step(api, episode)) == refusal(api.delete(episode)) == (404, "unknown_episode")


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"{", 400, "not JSON"),
        (b'"\xff"', 400, "not JSON"),
        (b"[" * 100_000, 400, "nested too deeply"),
        (b"9" * 100_000, 400, "not JSON"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "at most 2,097,152 bytes"),
        ([], 400, "JSON object"),
        ({}, 400, "env_id is missing"),
        ({"env_id": 1}, 400, "env_id must be text"),
        ({"env_id": "mastermind"}, 404, f"Did you mean {GAME}?"),
        ({"env_id": "tests.toy_envs:Plain"}, 404, "not served"),
        ({"env_id": "\ud800"}, 404, "not served"),
        ({"env_id": GAME, "complexity": 11}, 400, "from 1 to 10"),
        ({"env_id": GAME, "seed": True}, 400, "whole number"),
        ({"env_id": GAME, "seeds": 1}, 400, "Did you mean seed?"),
        ({"env_id": GAME, "feedback": "loud"}, 400, "informative, terse"),
        ({"env_id": GAME, "reward": "score"}, 400, "does not take reward score"),
        ({"env_id": GAME, "task": 0}, 400, "0 tasks"),
        ({"env_id": "Gossip", "complexity": 2}, 400, "no levels"),
        ({"env_id": "Gossip", "feedback": "terse"}, 400, "does not take feedback"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_start_names_its_cause_and_takes_no_place(body, status, message):
    api = client()
    response = api.post("/v1/episodes", data=body if isinstance(body, bytes) else json.dumps(body))
    assert response.status_code == status
    assert message in response.json["error"]["message"]
    assert api.get("/health").json["episodes"] == 0


def test_a_step_sent_again_is_played_once_even_the_last():
    api = client()
    episode = started(api, "Slow")
    assert [step(api, episode, turn=turn).json["observation"] for turn in (0, 0, 1, 1, None)] == [*"11223"]
    for action, turn in (("another", 2), ("guess aa", 1), ("guess aa", 4)):
        assert refusal(step(api, episode, action, turn=turn)) == (409, "wrong_turn")
    episode = started(api, "Gossip")
    assert [step(api, episode, "yes", turn=0).json["reward"] for _ in range(2)] == [1, 1]
    assert refusal(step(api, episode, "yes", turn=1)) == refusal(step(api, episode, "yes")) == (409, "finished")


def test_requests_at_once_are_played_in_turn():
    api = client()
    episode, together = started(api, "Slow"), threading.Barrier(8)

    def send(turn):
        together.wait()
        return step(api.application.test_client(), episode, turn=turn).json["observation"]

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(send, [None] * 8)) == [*"12345678"]
        assert set(threads.map(send, [8] * 8)) == {"9"}


def test_a_full_server_drops_nothing_and_idle_episodes_expire(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("gymverse_envs.serving.arena.time", type("Clock", (), {"monotonic": lambda: now[0]}))
    api = client(most=2)
    used, idle = started(api), started(api)
    assert refusal(api.post("/v1/episodes", json={"env_id": GAME})) == (429, "full")
    now[0] = 50
    assert step(api, used, "?").status_code == 200
    now[0] = 61
    assert (step(api, used, "?").status_code, refusal(step(api, idle))) == (200, (404, "unknown_episode"))
    for _ in range(5):  # a finished episode takes no place
        assert step(api, started(api, "Gossip")).json["terminated"]
    assert step(api, used, "?").json["info"]["turn"] == 3


def test_no_answer_is_given_away():
    api, request = client(), {"env_id": GAME, "seed": 1, "complexity": 3}
    assert api.post("/v1/episodes", json={"env_id": "Gossip"}).json["info"] == {"env_id": "gossip", "turn": 0}
    assert "seed" not in api.post("/v1/episodes", json={"env_id": GAME}).text
    assert refusal(api.post("/v1/demonstrations", json=request)) == (403, "solver_off")
    assert client(solver=True).post("/v1/demonstrations", json=request).json["steps"][-1]["info"]["success"]
    episode = started(api, "Fragile")
    failed = [step(api, episode) for _ in range(3)]
    assert [response.status_code for response in failed] == [200, 500, 409]
    assert "fire" not in failed[1].text


@pytest.mark.parametrize(
    ("token", "headers", "status"),
    [
        (None, {"Origin": "http://localhost"}, 200),
        (None, {"Origin": "http://localhost:9"}, 403),
        (None, {"Origin": "null"}, 403),
        (None, {"Sec-Fetch-Site": "cross-site"}, 403),
        (None, {"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ("word", {}, 401),
        ("word", {"Authorization": "Bearer wörd"}, 401),
        ("word", {"Authorization": "bearer word", "Host": "far.example"}, 200),
        ("word", {"Authorization": "Bearer word", "Origin": "http://other.example"}, 403),
    ],
)
def test_who_may_ask(token, headers, status):
    assert client(token=token).get("/v1/envs", headers=headers).status_code == status


def test_mistakes_of_the_operator_take_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for argv, message in [
            (["--port", str(taken.getsockname()[1])], "already in use"),
            (["--host", "0.0.0.0"], "needs a token"),
            (["--port", "70000"], "0 to 65535"),
            (["--token", "two words"], "one word"),
            (["--port", "0", "Mastermind"], "Did you mean"),
            (["{"], "not JSON"),
        ]:
            assert main(["serve", *argv]) == 2
            (line,) = capsys.readouterr().err.splitlines()
            assert message in line


def test_the_real_server_lists_the_suite_and_refuses_a_large_body_unread(served):
    listed = [env["id"] for env in urllib3.request("GET", f"{served}/v1/envs").json()["envs"]]
    assert (listed[0], len(listed), set(list_envs()) < set(listed)) == ("GymVerse/ID-v0", 70, True)
    connection = http.client.HTTPConnection(served.removeprefix("http://"), timeout=10)
    connection.request("POST", "/v1/episodes", headers={"Content-Length": str(10**10)})
    assert connection.getresponse().status == 413


def test_schemathesis_finds_nothing(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with gymverse("serve", GAME, "GymVerse/Tool-v0", "--solver") as url:
        options = f"run {url}/openapi.json --checks {checks},use_after_free --max-examples 20 --seed 1".split()
        program = Path(sys.executable).with_name("schemathesis")
        result = subprocess.run([program, *options], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "Tested: 6" in result.stdout
