"""One agent behind a mock endpoint plays through `gymverse eval`, and through the real Inspect and verifiers."""

import importlib
import json
import math
import os
import re
import shlex
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from itertools import product

import pytest

from gymverse_envs import UsageError, evaluate, read_episodes
from gymverse_envs.cli.main import main
from tests.pages import ROOT, blocks
from tests.servers import completion, serving

PAGE, GAME = ROOT / "docs/guides/harnesses.md", "GymVerse/Mastermind-v0"
INSPECT, VERIFIERS = ROOT / ".venv-inspect/bin", ROOT / ".venv-verifiers/bin"
RULES = "Find the hidden code."
EPISODES = 4


def reply_to(request):
    """It tries the codes that fit, but never one with an e. Where it is offered no tools, it writes its call."""
    heard = re.findall(r"(\w\w): (\d) exact", json.dumps(request["messages"]))
    codes = map("".join, product("abcd", repeat=2))
    fitting = (one for one in codes if all(sum(map(str.__eq__, one, old)) == int(exact) for old, exact in heard))
    code = next(fitting, "aa")
    if not request.get("tools"):
        return {"content": json.dumps({"name": "guess", "arguments": {"code": code}})}
    function = {"name": "guess", "arguments": json.dumps({"code": code})}
    return {"content": "", "tool_calls": [{"id": f"call{len(heard):05}", "type": "function", "function": function}]}


@pytest.fixture
def agent():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(request)
            if fault := server.fault(request):
                status, answer = 400, {"error": {"message": fault, "code": fault}}
            else:
                status, answer = 200, completion(reply_to(request))
                answer |= {"id": "1", "object": "chat.completion", "created": 0, "model": "m"}
                answer["choices"][0]["index"], answer["usage"]["total_tokens"] = 0, 14
            kind, body = "application/json", json.dumps(answer)
            if request.get("stream") and not fault:
                answer["choices"][0]["delta"] = answer["choices"][0].pop("message")
                chunk = json.dumps(answer | {"object": "chat.completion.chunk"})
                kind, body = "text/event-stream", f"data: {chunk}\n\ndata: [DONE]\n\n"
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    with serving(Handler) as server:
        server.url, server.requests, server.fault = f"{server.url}/v1", [], lambda request: None
        yield server


def run(command, folder, **variables):
    """Each harness keeps its files under the home folder, and gets none of the user's keys."""
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "HF_HUB_OFFLINE": "1", **variables}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def through_inspect(agent, folder, options):
    """The page's command with more options. Returns the log."""
    program, *argv = shlex.split(blocks(PAGE, "console")[0].replace("openai/gpt-5", "openai-api/mock/m"))
    argv += [*shlex.split(options), "--log-format=json", "--display=none"]
    run([INSPECT / program, *argv], folder, MOCK_BASE_URL=agent.url, MOCK_API_KEY="none")
    (log,) = folder.glob("logs/*.json")
    return json.loads(log.read_text())


def through_verifiers(agent, folder, server, episodes):
    """The page's settings, on those episodes' instances. Returns each seed's reward."""
    # verifiers would have uv download its chat program's requirements, which its own environment already has.
    (uv := folder / ".local/bin/uv").parent.mkdir(parents=True)
    uv.write_text(f'#!/bin/sh\ncase "$*" in *--help*) echo --script;; *) echo "{VERIFIERS}/python";; esac\n')
    uv.chmod(0o755)
    settings = blocks(PAGE, "toml")[0].replace("http://127.0.0.1:9000/v1", agent.url)
    resets = ",".join(f'{{env_id="{one.env_id}", complexity={one.complexity}, seed={one.seed}}}' for one in episodes)
    settings = re.sub(r"(?s)resets = \[.*?\]", f"resets = [{resets}]", settings)
    (folder / "gymverse.toml").write_text(settings.replace("http://127.0.0.1:8000", server))
    program, *argv = shlex.split(blocks(PAGE, "console")[1])
    run([VERIFIERS / program, *argv, "--no-rich"], folder, OPENAI_API_KEY="none")
    (file,) = folder.glob("outputs/*/traces.jsonl")
    traces = [trace for line in file.read_text().splitlines() for trace in json.loads(line)["traces"]]
    assert [one["errors"] for one in traces] == [[]] * len(episodes)
    return {one["task"]["data"]["reset"]["seed"]: one["rewards"]["openenv_reward"]["score"] for one in traces}


def taken(agent):
    """What the agent has been shown since the last call, in a form that does not depend on the client."""

    def essence(request):
        tools = [
            [one["function"][key] for key in ("name", "description", "parameters")] for one in request.get("tools", ())
        ]
        said = [[one["role"], one["content"] or "", one.get("tool_calls")] for one in request["messages"]]
        return json.dumps([said, tools], sort_keys=True)

    requests, agent.requests = agent.requests, []
    return sorted(map(essence, requests))


def figures(log):
    return {name: metric["value"] for name, metric in log["results"]["scores"][0]["metrics"].items()}


@pytest.mark.slow
def test_an_agent_wins_the_same_seeds_in_all_three(agent, served, tmp_path):
    options = f"--agent openai:m --base-url {agent.url} --tools --complexity 1 --episodes {EPISODES}"
    assert main(["eval", GAME, *options.split(), "--out", str(tmp_path / "ours")]) == 0
    episodes, shown = read_episodes(tmp_path / "ours"), taken(agent)
    wins = {episode.seed: episode.success for episode in episodes}
    assert set(wins.values()) == {False, True}

    log = through_inspect(agent, tmp_path, f"-T env={GAME} -T complexity=1 -T episodes={EPISODES}")
    assert {one["metadata"]["seed"]: one["scores"]["won"]["value"] for one in log["samples"]} == wins
    assert figures(log)["success_rate"] == sum(wins.values()) / EPISODES
    assert taken(agent) == shown

    assert through_verifiers(agent, tmp_path, served, episodes) == wins
    assert [json.dumps(request).count(RULES) for request in agent.requests] == [1] * len(shown)


@pytest.mark.slow
def test_inspect_shows_a_mixture_in_text_as_eval_does_and_drops_the_same_turns(agent, tmp_path):
    agent.fault = lambda request: len(request["messages"]) > 4 and "context_length_exceeded"
    options = {"episodes": 3, "complexity": [1, 5], "max_turns": 3, "seed": 4, "system": "Be brief, please."}
    report = evaluate("GymVerse/Logic-v0", "openai:m", base_url=agent.url, **options)
    shown = taken(agent)
    arguments = "-T tools=false -T episodes=3 -T max_turns=3 -T seed=4 -T 'system=Be brief, please.'"
    log = through_inspect(agent, tmp_path, arguments)
    assert taken(agent) == shown
    assert any(step.dropped_turns for episode in report.episodes for step in episode.steps)
    assert (figures(log)["errors"], figures(log)["high"]) == (0, report.overall.confidence_interval[1])


@pytest.mark.slow
def test_inspect_gives_no_rate_where_the_long_episodes_erred(agent, tmp_path):
    agent.fault = lambda request: len(request["messages"]) > 8 and "overloaded"
    options = {"episodes": 8, "complexity": 1, "tools": True, "repeats": 2}
    ours = evaluate(GAME, "openai:m", base_url=agent.url, **options).overall
    log = through_inspect(agent, tmp_path, f"-T env={GAME} -T complexity=1 -T episodes=8 --epochs 2")
    theirs = figures(log)
    assert ours.successes > 0 < ours.errors
    assert theirs["success_rate"] is None or math.isnan(theirs["success_rate"])
    assert (theirs["errors"], (theirs["low"], theirs["high"])) == (ours.errors, ours.confidence_interval)


def test_without_inspect_the_task_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai", None)
    with pytest.raises(UsageError, match=r"^[^\n]*pip install 'gymverse\[inspect\]'$"):
        importlib.import_module("gymverse_envs.harnesses.inspect_ai")
