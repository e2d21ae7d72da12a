"""The solver's episode is the same text by every way in, each with its real client."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import anyio
import gymnasium as gym
import jsonschema
import pytest
import simple_websocket
import urllib3
from mcp import Client, MCPError, StdioServerParameters

from gymverse_envs import RemoteEnv, UsageError, list_envs, solver, tool_schemas
from gymverse_envs.core.arguments import split_words
from gymverse_envs.core.registry import BENCHMARKS
from gymverse_envs.rollout.pools import load_entries
from gymverse_envs.serving.tool_play import ToolPlay
from tests.benchmark_data import ALFWORLD, own_arguments, real_arguments
from tests.pages import ROOT

SEED, LEVEL = 11, 3
SAMPLE = [f"GymVerse/{name}-v0" for name in ("SqlDetective", "Labyrinth", "HiddenSort", "Zebra")]


@cache
def solved(env_id):
    """The solver's actions, the same as tool calls, and what came back, starting with the reset."""
    env = gym.make(env_id, complexity=LEVEL)
    seen, actions, calls = [env.reset(seed=SEED)], [], []
    player, commands = solver(seen[0][1]["env_id"]), env.unwrapped._play.task._by_first_word
    while not seen[-1][-1]["success"]:
        actions.append(player(seen[-1][0]))
        seen.append(env.step(actions[-1]))
        words = split_words(actions[-1])
        readings = ({"name": one.name, "arguments": one.read(actions[-1], words)} for one in commands[words[0]])
        calls.append(next(call for call in readings if call["arguments"] is not None))
    return actions, calls, seen


@pytest.mark.parametrize("env_id", list_envs())
def test_remotely_and_through_tool_calls(served, env_id):
    actions, calls, seen = solved(env_id)
    with RemoteEnv(served, env_id, complexity=LEVEL) as remote:
        assert [remote.reset(seed=SEED), *map(remote.step, actions)] == seen
        assert tool_schemas(remote) == tool_schemas(env_id)
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in tool_schemas(env_id)}
    for call in calls:
        jsonschema.validate(call["arguments"], schemas[call["name"]])
    env = gym.make(env_id, complexity=LEVEL)
    assert [env.reset(seed=SEED), *(env.step(json.dumps(call)) for call in calls)] == seen


@pytest.mark.parametrize("env_id", BENCHMARKS)
def test_a_benchmarks_tools_are_its_commands(env_id, tmp_path):
    env = gym.make(env_id, **own_arguments(env_id, tmp_path))
    env.reset(seed=0)
    tool, command = tool_schemas(env)[0]["function"], env.step(env.unwrapped.oracle()[0])[4]["action"]
    text = command if tool["name"] == "act" else command[len("search ") :].removesuffix("]")
    env.reset(seed=0)
    call = {"name": tool["name"], "arguments": dict.fromkeys(tool["parameters"]["required"], text)}
    assert env.step(json.dumps(call))[4]["action"] == command


@pytest.mark.parametrize(("env", "message"), [("GymVerse/Logic-v0", "member"), ("Zebra", "Did you mean")])
def test_what_has_no_tools_says_why(env, message):
    with pytest.raises(UsageError, match=message):
        tool_schemas(env)


@pytest.mark.parametrize("env_id", [*SAMPLE[::3], "GymVerse/Algo-v0"])
def test_through_mcp(env_id):
    actions, calls, seen = solved(env_id)
    if env_id not in SAMPLE:
        calls = [{"name": "act", "arguments": {"command": action}} for action in actions]
    argv = ["-m", "gymverse_envs", "mcp", env_id, f"--seed={SEED}", f"--complexity={LEVEL}"]

    async def converse():
        async with Client(StdioServerParameters(command=sys.executable, args=argv)) as client:
            assert {"new_episode", *(call["name"] for call in calls)} <= {
                one.name for one in (await client.list_tools()).tools
            }
            assert (await client.call_tool(**calls[0])).is_error
            results = [await client.call_tool("new_episode"), *[await client.call_tool(**call) for call in calls]]
            assert (await client.call_tool(**calls[0])).is_error
            await client.call_tool("new_episode")
            assert "No turn was spent" in (await client.call_tool(calls[0]["name"], {"odd": [{}]})).content[0].text
            return results

    results = anyio.run(converse)
    assert [result.content[0].text for result in results] == [one[0] for one in seen]
    assert [results[-1].structured_content[key] for key in ("reward", "terminated", "success")] == [1, True, True]


def test_mcp_survives_a_noisy_environment_and_refuses_what_does_not_fit(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import os\nos.system('printf noise')\nclass Noisy:\n"
        "    def reset(self, seed): return 'a\\ud800', {}\n"
        "    def step(self, action): return action, 0, False, False, {}\n"
    )
    argv = ["-m", "gymverse_envs", "mcp", f"{tmp_path}/noisy.py:Noisy"]

    async def converse():
        async with Client(StdioServerParameters(command=sys.executable, args=argv)) as client:
            assert (await client.call_tool("new_episode")).content[0].text == "a?"
            for name, arguments in [("act", {}), ("act", {"cmd": "x"}), ("new_episode", {"complexity": 9})]:
                assert (await client.call_tool(name, arguments)).is_error
            with pytest.raises(MCPError) as refusal:
                await client.call_tool("other")
            return refusal.value.code, (await client.call_tool("act", {"command": "x"})).content[0].text

    assert anyio.run(converse) == (-32602, "x")


def test_a_benchmark_played_through_tools_has_the_level_that_was_asked_for():
    play = ToolPlay(load_entries(ALFWORLD, real_arguments(ALFWORLD))[0], ())
    for level in (1, 10):
        play.start(0, level)
        assert play.episode.task_index in play._trajectory.unwrapped.tasks_at(level)


def test_a_websocket_keeps_the_clients_name_for_its_episode(served):
    socket = simple_websocket.Client.connect(served.replace("http", "ws") + "/ws")
    for message in ({"type": "reset", "data": {"episode_id": "mine"}}, {"type": "state"}):
        socket.send(json.dumps(message))
        answer = json.loads(socket.receive(timeout=20))
    socket.close()
    assert answer["data"] == {"episode_id": "mine", "step_count": 0}


def test_through_openenvs_client(served):
    episodes = [({"env_id": env_id, "seed": SEED, "complexity": LEVEL}, solved(env_id)[0]) for env_id in SAMPLE]
    episodes += [({"complexity": 21}, []), ({"seed": SEED, "complexity": LEVEL}, solved("GymVerse/ID-v0")[0])]
    command = [ROOT / ".venv-openenv/bin/python", Path(__file__).with_name("openenv_client.py"), served]
    *sample, refused, usual = json.loads(subprocess.check_output(command, input=json.dumps(episodes).encode()))
    for env_id, (steps, count) in zip([*SAMPLE, "GymVerse/ID-v0"], [*sample, usual], strict=True):
        assert steps == [[one[0], one[-1]["success"]] for one in solved(env_id)[2]]
        assert count == len(steps) - 1
    assert "of the mixture is 20. (code: VALIDATION_ERROR)" in refused


def test_openenvs_validator_passes_the_server(served):
    code = (
        "import json, sys; from openenv.cli._validation import validate_running_environment as validate;"
        "print(json.dumps(validate(sys.argv[1], timeout_s=60)))"
    )
    report = json.loads(subprocess.check_output([ROOT / ".venv-openenv/bin/python", "-c", code, served]))
    assert (report["passed"], report["summary"]["failed_criteria"]) == (True, [])


def test_openenvs_http_routes_keep_episodes_apart(served):
    def post(path, body):
        return urllib3.request("POST", served + path, json=body).json()

    starts = [{"env_id": env_id, "seed": SEED, "complexity": LEVEL} for env_id in SAMPLE[:2]]
    openings = [post("/reset", starts[0]), post("/reset", starts[1] | {"episode_id": "over http"})]
    assert openings[1]["metadata"] == {"episode_id": "over http"}
    for env_id, opening in zip(SAMPLE, openings, strict=False):
        (_, calls, seen), name = solved(env_id), opening["metadata"]
        results = [opening, *(post("/step", {"action": call, **name}) for call in calls)]
        assert [result["observation"]["text"] for result in results] == [one[0] for one in seen]
        assert (results[-1]["reward"], results[-1]["done"]) == (1, True)
        assert urllib3.request("GET", f"{served}/state", fields=name).json() == name | {"step_count": len(calls)}
    assert "episode_id" in post("/step", {"action": {"action": "go"}})["error"]["message"]
    assert post("/step", {"action": {"action": "go"}, "episode_id": "other"})["error"]["code"] == "unknown_episode"
    assert post("/reset", [])["error"]["code"] == "bad_request"
    refusal = post("/mcp", {"jsonrpc": "2.0", "id": 7, "method": "tools/list"})
    assert (refusal["id"], refusal["error"]["code"]) == (7, -32601)


def test_a_websocket_outlives_bad_messages_and_refuses_other_origins(served):
    address = served.replace("http", "ws") + "/ws"
    socket = simple_websocket.Client.connect(address)
    for message, code in [
        ("{", "INVALID_JSON"),
        ("[" * 50_000, "INVALID_JSON"),
        ("[]", "UNKNOWN_TYPE"),
        ('{"type": "step", "data": {"action": "go"}}', "SESSION_ERROR"),
        ('{"type": "reset", "data": 3}', "VALIDATION_ERROR"),
        ('{"type": "reset"}', None),
        ('{"type": "step", "data": 1}', "VALIDATION_ERROR"),
        ('{"type": "step", "data": {"action": 1}}', None),
    ]:
        socket.send(message)
        assert json.loads(socket.receive(timeout=20))["data"].get("code") == code
    socket.close()
    with pytest.raises(simple_websocket.ConnectionError, match="403"):
        simple_websocket.Client.connect(address, headers={"Origin": "http://other.example"})
