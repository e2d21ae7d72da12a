"""`gymverse train`."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM

from envrl_trl.config.command_line import read_options
from gymverse_envs import Prompt
from gymverse_envs.cli.main import main
from tests.envrl_trl.tiny import weights_of

CLEAN = """\
model: ./no/such/model
envs:
  - GymVerse/Logic-v0
  - {id: GymVerse/Tool-v0, weight: 2, kwargs: {complexity: 3}}
learning_rate: 0.00001
save_strategy: "no"
curriculum: false
eval_complexity: [1, 5]
"""
SMALL = "--num_rollouts 2 --episodes_per_rollout 4 --num_generations 2 --max_completion_length 4 --eval_episodes 2"


def read(tmp_path, data, *flags):
    (tmp_path / "run.yaml").write_bytes(data)
    script, model, args = read_options(["--config", str(tmp_path / "run.yaml"), *flags])
    return script, model, args.to_dict()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace("0.00001", "1e-5").replace('"no"', "no").replace("false", "No").replace("[1, 5]", "1,5").encode(),
        CLEAN.replace("weight: 2", "weight: 2e0").replace("false", "off").replace('"no"', "NO").encode(),
        f"---\n{CLEAN}Advantage: PERPO\nnum_rollouts: 1.5e2\nhistory_length: None\n---\n".encode(),
        CLEAN.replace("learning_rate", "Learning-Rate").replace("model:", "model_name_or_path:").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_typed(tmp_path, data):
    script, _, args = clean = read(tmp_path, CLEAN.encode())
    assert script.envs[1] == {"id": "GymVerse/Tool-v0", "weight": 2, "kwargs": {"complexity": 3}}
    assert (args["learning_rate"], args["curriculum"], args["eval_complexity"]) == (1e-5, False, [1, 5])
    assert read(tmp_path, data) == clean


def test_a_flag_beats_the_file(tmp_path):
    flags = ["--model", "other", "--learning-rate=3e-6", "--envs", '{"id": "x"}', "--chat_template_kwargs", '{"a": 1}']
    script, model, args = read(tmp_path, CLEAN.encode(), *flags)
    assert (model.model_name_or_path, script.envs) == ("other", [{"id": "x"}])
    assert (args["learning_rate"], args["chat_template_kwargs"]) == (3e-6, {"a": 1})


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (CLEAN + "gamma: [0.9", "", "not valid YAML"),
        (CLEAN + "\tgamma: 0.9", "", "line 9"),
        ("", "", "`option: value`"),
        (CLEAN + "num_rollout: 3", "", "Did you mean num_rollouts?"),
        (CLEAN + "curriculum: true", "", "sets curriculum twice"),
        (CLEAN + "gamma: 0,9", "", "gamma cannot be"),
        (CLEAN + "num_rollouts: [3]", "", "single value"),
        (CLEAN + "seed:", "", "give it a value"),
        (CLEAN + "repetition_penalty: 1.1", "", "does not support repetition_penalty"),
        (CLEAN, "--num_rolouts 3", "Did you mean --num_rollouts?"),
        (CLEAN, "--num_rollouts many", "--num_rollouts"),
        (CLEAN, "--max_steps 3", "Use num_rollouts"),
        (CLEAN, "--eval_complexity 0", "at least 1"),
        (CLEAN, "--envs GymVerse/Logik-v0", "Did you mean GymVerse/Logic-v0?"),
        (CLEAN, "--config missing.yaml", "cannot be read"),
        ("model: x", "", "needs --envs"),
    ],
)
def test_a_mistake_gives_one_line_and_status_2(tmp_path, capsys, text, flags, message):
    (tmp_path / "run.yaml").write_text(text)
    assert main(["train", "--config", str(tmp_path / "run.yaml"), "--output_dir", str(tmp_path), *flags.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize("lora", ["", "--use_peft --lora_r 2"])
def test_a_run_ends_with_a_table_a_plot_and_a_plain_model(tiny, tmp_path, capsys, lora):
    argv = f"train --model {tiny} --envs GymVerse/Logic-v0 --output_dir {tmp_path} {SMALL} {lora}".split()
    argv += ["--warm_start_episodes", "2", "--max_turns", "2", "--history_length", "1"]
    argv += ["--dynamics_schedule", "constant", "--sp_coef", "0.2"]
    assert main(argv) == 0
    out, err = capsys.readouterr()
    assert [line[:16].strip() for line in out.splitlines()[1:4]] == ["before training", "after warm start", "after RL"]
    assert "rollout 2/2" in err
    assert (tmp_path / "training.png").read_bytes().startswith(b"\x89PNG")
    assert Prompt.load(tmp_path).history_length == 1
    before, after = (weights_of(AutoModelForCausalLM.from_pretrained(folder)) for folder in (tiny, tmp_path))
    assert before.keys() == after.keys()
    assert not all(torch.equal(before[name], after[name]) for name in before)
    label, _, *suggested = shlex.split(out.splitlines()[-1])
    assert (label, suggested[:4]) == ("Next:", ["eval", "GymVerse/Logic-v0", "--agent", f"hf:{tmp_path}"])
    assert main([*suggested, "--episodes", "2"]) == 0

    assert main(argv) == 2
    assert "holds another run" in capsys.readouterr().err
    assert main([*argv, "--num_rollouts", "3", "--resume_from_checkpoint", "--json"]) == 0
    evaluations = json.loads(capsys.readouterr().out)["evaluations"]
    assert [(item["stage"], item["rollouts"]) for item in evaluations] == [
        ("before", 0),
        ("warm start", 0),
        ("rl", 2),
        ("rl", 3),
    ]


def test_a_setting_that_a_library_refuses_gives_no_traceback(tiny, tmp_path, capsys):
    argv = f"train --model {tiny} --envs GymVerse/Logic-v0 --output_dir {tmp_path} --use_peft --lora_target_modules qq"
    assert main(argv.split()) == 2
    assert "qq" in capsys.readouterr().err.splitlines()[-1]


def test_accelerate_launches_the_module_and_a_failed_run_says_why(tiny, tmp_path):
    entry = json.dumps({"id": "tests.toy_envs:Fragile", "kwargs": {"always": True}})
    launch = [Path(sys.executable).with_name("accelerate"), "launch", "--num_processes", "1", "-m", "envrl_trl.train"]
    options = ["--model", tiny, "--envs", entry, "--output_dir", tmp_path, "--eval_strategy", "no", *SMALL.split()]
    result = subprocess.run([*launch, *options], text=True, capture_output=True)
    assert result.returncode == 1
    assert "gymverse: Every episode of rollout 0 failed. In tests.toy_envs:Fragile" in result.stderr
