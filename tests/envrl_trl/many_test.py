"""Several processes, and runs that are killed."""

import json
import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from gymverse_envs import read_episodes
from tests.envrl_trl.many_scenarios import VARIANTS
from tests.envrl_trl.tiny import weights_of
from tests.pages import ROOT
from tests.servers import free_port


def scenario(name, folder, argument="", prompt_layout="chat"):
    subprocess.run(
        [sys.executable, "-m", "tests.envrl_trl.many_scenarios", name, folder, argument, prompt_layout],
        check=True,
        cwd=ROOT,
    )
    return json.loads((folder / "result.json").read_text())


def saved_weights(folder):
    (file,) = folder.glob("*model.safetensors")
    return load_file(file)


@pytest.mark.parametrize("prompt_layout", ["chat", "window"])
def test_two_processes_play_the_episodes_of_one_and_find_its_gradients(tmp_path, prompt_layout):
    assert scenario("gradients", tmp_path, "", prompt_layout) == [[0], [0, 0], [0, 0]]
    for name in VARIANTS:
        expected, episodes = torch.load(tmp_path / f"{name}-one.pt"), read_episodes(tmp_path / f"{name}-one")
        assert len({len(episode.steps) for episode in episodes}) > 1 or name == "one episode"
        for layout in ("ddp", "fsdp"):
            found = torch.load(tmp_path / f"{name}-{layout}.pt")
            assert found["sharded"] == {layout == "fsdp"}
            assert read_episodes(tmp_path / f"{name}-{layout}") == episodes
            assert len(found["gradients"]) >= 2
            for ours, theirs in zip(found["gradients"], expected["gradients"], strict=True):
                assert (ours - theirs).norm() <= 1e-5 * theirs.norm(), (name, layout)
            torch.testing.assert_close(found["logs"], expected["logs"], rtol=1e-4, atol=1e-5)
            torch.testing.assert_close(*(saved_weights(tmp_path / f"{name}-{one}") for one in (layout, "one")))


@pytest.mark.parametrize("prompt_layout", ["chat", "window"])
@pytest.mark.parametrize("layout", ["one", "ddp", "fsdp", "fsdp with lora"])
@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_ends_as_one_left_alone(tmp_path, layout, prompt_layout):
    lives = scenario("kills", tmp_path, layout, prompt_layout)
    assert [begun[:1] for _, begun, _ in lives] == [[newest][: len(begun)] for newest, begun, _ in lives]
    assert any(torn for _, _, torn in lives), "a kill fell inside a save"
    alone, killed = tmp_path / "alone", tmp_path / "killed"
    torch.testing.assert_close(saved_weights(killed), saved_weights(alone), rtol=0, atol=0)
    for pattern in ("episodes/*.jsonl", "evaluations/*.jsonl", "checkpoint-6/envrl_state.json"):
        ours, theirs = ({path.name: path.read_bytes() for path in run.glob(pattern)} for run in (killed, alone))
        assert ours == theirs != {}
    assert json.loads((alone / "checkpoint-6/envrl_state.json").read_text())["levels"]["Ladder"] > 1


@pytest.mark.parametrize("layout", ["ddp", "fsdp"])
@pytest.mark.slow
def test_when_one_process_fails_all_exit_with_its_error(tmp_path, layout):
    assert scenario("failure", tmp_path, layout) == [1, 1]
    for rank in (0, 1):
        assert "ZeroDivisionError" in (tmp_path / f"{rank}.txt").read_text().splitlines()[-1]


@pytest.mark.slow
def test_the_processes_follow_the_pool_of_the_first(tmp_path):
    assert scenario("pool", tmp_path) == [[0], [0, 0]]
    episodes = read_episodes(tmp_path / "two")
    assert episodes == read_episodes(tmp_path / "one")
    assert {one.name for one in episodes if one.rollout} == {"halls", "Ladder", "late"}


@pytest.mark.slow
def test_a_sharded_checkpoint_resumes_on_one_process(tmp_path):
    assert scenario("across", tmp_path) < 0.01


@pytest.mark.slow
def test_two_machines_train_from_the_launch_file(tiny, tmp_path):
    port = free_port()
    launch = f"""-m accelerate.commands.launch --config_file {ROOT}/recipes/launch/two_machines.yaml --num_processes 2
        --mixed_precision no --main_process_ip 127.0.0.1 --main_process_port {port}""".split()
    train = f"""-m envrl_trl.train --model {tiny} --envs GymVerse/Logic-v0 --output_dir {tmp_path} --shard_weights
        --use_peft --lora_target_modules all-linear --num_rollouts 1 --episodes_per_rollout 4 --num_generations 2
        --max_turns 2 --max_completion_length 3 --eval_episodes 2 --warm_start_episodes 2 --json""".split()
    options = {"stdout": subprocess.PIPE, "env": os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}}
    machines = [
        subprocess.Popen([sys.executable, *launch, f"--machine_rank={rank}", *train], **options) for rank in (0, 1)
    ]
    first, second = (machine.communicate(timeout=300)[0] for machine in machines)
    assert [machine.returncode for machine in machines] == [0, 0]
    assert (len(json.loads(first)["evaluations"]), second, len(read_episodes(tmp_path))) == (3, b"", 4)
    assert len(list(tmp_path.glob("checkpoint-1/rng_state_*.pth"))) == 2
    before, after = (weights_of(AutoModelForCausalLM.from_pretrained(folder)) for folder in (tiny, tmp_path))
    assert before.keys() == after.keys()
    assert not all(torch.equal(before[name], after[name]) for name in before)
