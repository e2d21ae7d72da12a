"""What users have stored opens whole."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from envrl_trl import EnvRLConfig
from envrl_trl.study.plot import plot_result
from envrl_trl.study.results import as_table
from generated_envs.game.mastermind import Mastermind
from gymverse_envs import Prompt, UsageError, evaluate, read_episodes
from gymverse_envs.benchmarks.text_index import TextIndex
from gymverse_envs.cli.main import main
from tests.benchmark_data import PASSAGES
from tests.generated_envs.synthesis.conftest import run  # noqa: F401

TRAIN = """train --model model --envs tests.toy_envs:Walk --output_dir run --num_rollouts 2 --episodes_per_rollout 4
    --num_generations 2 --max_completion_length 4 --learning_rate 1e-2 --beta 0.1 --eval_episodes 2 --save_steps 1"""


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "stored"))


def read_json(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("file", ["evaluation/episodes.jsonl", "run/episodes/rollout-000001.jsonl"])
def test_an_episode_file_loses_no_field(file):
    lines = Path(file).read_text().splitlines()
    assert [episode.to_dict() for episode in read_episodes(file)] == list(map(json.loads, lines)) != []


def test_an_evaluation_of_a_mended_environment_opens_and_is_not_added_to():
    stored = partial(evaluate, "GymVerse/Mastermind-v0", "random", episodes=3, max_turns=3, out="evaluation")
    assert stored().episodes == read_episodes("evaluation") != []
    (file := Path("evaluation/episodes.jsonl")).write_text(kept := file.read_text().splitlines(keepends=True)[0])
    with pytest.raises(UsageError, match="revision 1 of GymVerse/Mastermind-v0"):
        stored()
    assert file.read_text() == kept


def test_an_evaluation_goes_on_where_it_stopped(monkeypatch):
    monkeypatch.setattr(Mastermind, "revision", 1)  # the level that it played is the same in both
    whole, file = read_episodes("evaluation"), Path("evaluation/episodes.jsonl")
    for _ in range(2):
        file.write_text("".join(file.read_text().splitlines(keepends=True)[:2]))
        report = evaluate("GymVerse/Mastermind-v0", "random", episodes=3, max_turns=3, out="evaluation")
        assert [replace(episode, revision=None) for episode in report.episodes] == whole


def test_prompt_settings():
    prompt = Prompt.load("prompt")
    assert (prompt.system, prompt.max_prompt_tokens, prompt.layout) == ("Be brief.", 900, "window")
    assert prompt.chat_template_kwargs == {"enable_thinking": False}


def test_a_checkpoint_resumes_by_the_same_command_and_ends_as_its_run_did(capsys):
    episodes = read_episodes("run")
    assert isinstance(torch.load("run/checkpoint-1/training_args.bin", weights_only=False), EnvRLConfig)
    for _ in range(2):  # the second time, from a checkpoint in today's format
        assert main([*TRAIN.split(), "--resume_from_checkpoint", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["evaluations"] == read_json("finished/summary.json")["evaluations"]
        again = read_episodes("run")
        for step in (step for episode in again for step in episode.steps):
            step.cut_off = None  # which format 1 did not record
        assert again == episodes
        found, expected = (load_file(f"{folder}/model.safetensors") for folder in ("run", "finished"))
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-4)


def test_a_synthesis_run_asks_for_nothing_again(run):  # noqa: F811
    run.out, report = Path("stored_pack"), read_json("stored_pack/report.json")
    report["environments"][0]["parent"] = ""
    assert {"format": 1} | run("--batch", "--domain", "algo") == report
    assert (report["replies"], report["environments"][0]["status"]) == (3, "packed")


def test_a_pack_plays_and_its_certificate_is_read():
    source = Path("stored_pack/src").resolve()
    (record := source / "stored_pack-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: stored_pack\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[gymverse.packs]\nstored_pack = stored_pack_envs\n")

    def gymverse(*argv):
        command = [sys.executable, "-m", "gymverse_envs", *argv, "StoredPack/HiddenNumber-v0"]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source)}, capture_output=True, text=True)

    assert json.loads(gymverse("eval", "--json").stdout)["overall"]["success_rate"] == 1
    # The gate's version is looked at after the source, which is therefore as it was certified.
    assert "certified by version 1 of the gate" in gymverse("certify", "--check").stdout


def test_a_studys_result():
    result = read_json("study/small.json")
    assert [line.split()[:2] for line in as_table(result).splitlines()[2:]] == [["start", "0"], ["grpo", "16"]]
    plot_result(result, Path("plot.png"))
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_an_index():
    index = TextIndex(Path("index").resolve())
    assert index.records(index.search("Who built the mill?", 2)) == [PASSAGES[1]]
    assert index.records([0, 1, 2]) == PASSAGES
