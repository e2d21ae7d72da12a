"""Whole runs, with the real writer's process, gate, sandbox and trainer. Only the model's replies are recorded."""

import json
import re
import subprocess
import sys
import threading
import time
from functools import partial

import psutil
import pytest
import torch
from safetensors.torch import load_file

from gymverse_envs import UsageError, evaluate, list_envs
from gymverse_envs.cli.main import main
from gymverse_evolve import EvolveOptions, evolve
from tests.generated_envs.synthesis.scripted import SOURCE, code, concept, kind_of, policies, reply_line, verdict
from tests.gymverse_evolve.conftest import TRAINING, story_in
from tests.gymverse_verifiers.sandbox_test import still_running
from tests.programs import needs
from tests.servers import KEY

pytestmark = pytest.mark.slow

KNOBS = {"FirstStone": "bits=(3, 13)", "SecondStone": "bits=(3, 14)"}


def recorded(messages):
    request = messages[0]["content"]
    if (kind := kind_of(messages)) == "concept":
        name = "SecondStone" if "FirstStone" in request else "FirstStone"
        return concept(name, f"Halve a range, with {KNOBS[name]}.")
    if kind == "code":
        name = re.findall(r"the class (\w+) with", request)[0]
        return code(name, source=SOURCE.replace("bits=(3, 12)", KNOBS[name]))
    return {"cheat": policies(), "rubric": verdict()}[kind]


@pytest.fixture
def command(guesser, tmp_path):
    needs("bwrap")
    model, entry = guesser
    hard = entry | {"kwargs": {"complexity": 4}}
    training = TRAINING | {"model": model, "envs": [hard], "eval_envs": ["GymVerse/Mastermind-v0"], "curriculum": False}
    tmp_path.joinpath("run.yaml").write_text(json.dumps(training | {"num_rollouts": 12, "eval_episodes": 1}))
    flags = ["--config", tmp_path / "run.yaml", "--writer=writer", "--rounds=2", "--count=1", "--gate-seeds=2"]
    return lambda name, *more: list(map(str, ["evolve", *flags, "--output_dir", tmp_path / name, *more]))


def test_two_rounds_and_the_same_again_with_kills(command, endpoint, tmp_path, capsys):
    endpoint.answer = recorded
    assert main(command("whole", "--base-url", endpoint.url)) == 0
    story, asked = story_in(tmp_path / "whole"), [one["messages"] for one in endpoint.requests]
    assert [one["admitted"] for one in story["rounds"]] == [[f"Evolved/{name}-v0"] for name in KNOBS]
    assert [one["tokens"] for one in story["rounds"]] == [{"prompt": 44, "completion": 12}] * 2
    assert re.search(r"\n2 +1 +0 +0 +56 +0", capsys.readouterr().out)
    stone = story["environments"][1]
    assert (stone["kind"], "given is out of reach at level 4" in stone["reason"]) == ("stepping_stone", True)
    assert json.loads((tmp_path / "whole" / stone["certificate"]).read_text())["origin"]["parent"] == stone["parent"]
    assert "The solver plays:" in asked[0][0]["content"]
    assert re.search("FirstStone.* It joined at level 1", asked[4][0]["content"])
    unseen = [env_id[9:-3] for env_id in [*list_envs(split="test"), "GymVerse/Mastermind-v0"]]
    assert [name for name in unseen if re.search(rf"\b{name}\b", json.dumps(asked))] == []
    assert "evolved_envs" not in sys.modules
    assert KEY.encode() not in b"".join(file.read_bytes() for file in tmp_path.glob("whole/**/*") if file.is_file())
    assert evaluate(str(tmp_path / "whole/pack"), "solver", episodes=2).overall.success_rate == 1

    endpoint.requests.clear()
    run, answering = tmp_path / "killed", threading.Event()
    endpoint.before_answer = lambda: len(endpoint.requests) != 2 or answering.wait()
    argv = [sys.executable, "-m", "gymverse_envs", *command("killed", "--base-url", endpoint.url)]
    for is_time in (lambda: len(endpoint.requests) == 2, lambda: '"name"' in text_of(run / "rounds/002.json")):
        with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as process:
            while not is_time():
                assert process.poll() is None
                time.sleep(0.02)
            children = psutil.Process(process.pid).children(recursive=True)
            process.kill()
        assert still_running(children) == []
        answering.set()
    assert main(argv[3:]) == 0
    assert story_in(run) == story
    assert [kind_of(one["messages"]) for one in endpoint.requests] == [
        *("concept", "code", "code", "cheat", "rubric"),
        *("concept", "code", "cheat", "rubric"),
    ]
    torch.testing.assert_close(
        *(load_file(one / "model.safetensors") for one in (run, tmp_path / "whole")), rtol=0, atol=0
    )


def text_of(file):
    return file.read_text() if file.exists() else ""


def test_with_batch_files_it_stops_for_replies_and_goes_on(command, tmp_path, capsys):
    argv, replies = command("run", "--batch", "--rounds=1", "--num_rollouts=4"), tmp_path / "replies.jsonl"
    assert main(argv) == 0
    for _ in ("concept", "code", "both judgements"):
        assert "Open requests" in capsys.readouterr().err
        lines = map(json.loads, (tmp_path / "run/pack/requests.jsonl").read_text().splitlines())
        replies.write_text("\n".join(reply_line(one["custom_id"], recorded(one["body"]["messages"])) for one in lines))
        assert main([*argv, "--replies", str(replies)]) == 0
    assert story_in(tmp_path / "run")["rounds"][0]["admitted"] == ["Evolved/FirstStone-v0"]


@pytest.mark.parametrize(
    ("trouble", "problem"),
    [("down", "The endpoint failed"), ("key", "refused the key"), ("budget", "budget of 20"), ("slow", "time limit")],
)
def test_training_goes_on_without_the_writer(build, endpoint, trouble, problem):
    endpoint.script = {"down": [503] * 99, "key": [200, 401]}.get(trouble, [])
    endpoint.answer = lambda messages: "Rubbish."
    limits = {"budget": {"token_budget": 20}, "slow": {"time_limit": 0.01}}.get(trouble, {})
    trainer = build(num_rollouts=4)
    (only,) = evolve(trainer, EvolveOptions(writer="writer", base_url=endpoint.url, rounds=1, count=1, **limits))[
        "rounds"
    ]
    assert (problem in only["problem"], only["admitted"], trainer.state.global_step) == (True, [], 4)
    assert sum(only["tokens"].values()) == {"budget": 28, "key": 14}.get(trouble, 0)


def test_a_writer_that_is_named_wrongly_stops_the_run_and_costs_no_round(build, endpoint):
    endpoint.script, endpoint.answer = [404], lambda messages: "Rubbish."
    options = partial(EvolveOptions, base_url=endpoint.url, rounds=1, count=1, repairs=0)
    with pytest.raises(UsageError, match=r"cannot start.*the model typo"):
        evolve(build(num_rollouts=4), options(writer="typo"))
    (only,) = evolve(build(num_rollouts=4), options(writer="writer"))["rounds"]
    assert (len(only["rejected"]), endpoint.requests[-1]["model"]) == (1, "writer")


def test_rubbish_is_rejected_with_its_reason(build, endpoint):
    endpoint.answer = lambda messages: "Rubbish."
    options = EvolveOptions(writer="writer", base_url=endpoint.url, rounds=1, count=2, repairs=1)
    (only,) = evolve(build(num_rollouts=4), options)["rounds"]
    assert [(one["stage"], "JSON" in one["reason"]) for one in only["rejected"]] == [("abstraction", True)] * 2
    assert (only["held_out"] is not None, len(endpoint.requests)) == (True, 4)


def test_a_misspelt_option_of_either_kind_is_named(command, capsys):
    assert [main(command("run", "--batch", flag, "2")) for flag in ("--round", "--num_rolouts")] == [2, 2]
    assert re.search("mean --rounds.*mean --num_rollouts", capsys.readouterr().err, re.DOTALL)
