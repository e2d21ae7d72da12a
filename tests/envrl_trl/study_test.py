"""`gymverse study`, with runs of a second or less."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from transformers import AutoTokenizer

from envrl_trl.study.records import commit_of
from envrl_trl.study.results import _against, estimate
from gymverse_envs import read_episodes
from gymverse_envs.cli.main import main
from tests.pages import ROOT

GYMVERSE = Path(sys.executable).with_name("gymverse")
STUDY = """\
seeds: [1, 2]
baseline: slow
arms:
  warm_start: {num_rollouts: 0}
  slow: {}
  fast: {learning_rate: 1e-2}
scales:
  small:
    scratch: {width: 32, layers: 1}
    start: {seed: 7, envs: [GymVerse/Mastermind-v0], warm_start_episodes: 160, warm_start_learning_rate: 2e-2,
      warm_start_batch_size: 2, max_completion_length: 8}
    options: {envs: [GymVerse/Mastermind-v0], num_rollouts: 2, episodes_per_rollout: 4, num_generations: 2,
      max_completion_length: 8, eval_episodes: 20, sp_coef: 0, id_coef: 0}
"""


def study(folder, *flags, text=STUDY):
    (file := folder / "mine.yaml").write_bytes(text.encode())
    return main(["study", str(file), "--runs", str(folder / "runs"), *flags])


def result_in(folder):
    return json.loads((folder / "results/mine.json").read_text())


def records(folder):
    return {path.parent.name: path.stat().st_mtime_ns for path in folder.glob("runs/*/record.json")}


def weights(folder):
    return {path.parent.name: path.read_bytes() for path in folder.glob("runs/*/model.safetensors")}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    assert study(folder, "--jobs=2") == 0
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_the_result_holds_what_each_run_played(finished):
    result = result_in(finished)
    assert (result["format"], list(result["arms"])) == (1, ["warm_start", "slow", "fast"])
    assert [arm["episodes"] for arm in result["arms"].values()] == [0, 8, 8]
    assert result["arms"]["fast"]["settings"]["arm"]["learning_rate"] == 0.01
    assert all(result["hardware"])
    assert (finished / "results/mine.png").read_bytes().startswith(b"\x89PNG")
    for name, arm in result["arms"].items():
        for origin, success, curve in zip(arm["origin"], arm["success"], arm["training_curve"], strict=True):
            run = finished / "runs" / origin["run"]
            (final,) = run.glob("evaluations/before-*" if name == "warm_start" else "evaluations/rl-*")
            assert success == sum(episode.success for episode in read_episodes(final)) / 20
            assert len(curve) * 4 == arm["episodes"]
    assert max(result["arms"]["warm_start"]["success"]) > 0


def test_the_arm_without_rl_is_the_start_itself(finished):
    found, arms = weights(finished), result_in(finished)["arms"]
    (start,) = (data for name, data in found.items() if name.startswith("start"))
    assert [found[origin["run"]] == start for origin in arms["warm_start"]["origin"]] == [True, True]
    assert len(set(found.values())) > 2


def test_the_scratch_tokenizer_keeps_commands(finished):
    tokenizer = AutoTokenizer.from_pretrained(next(finished.glob("runs/scratch-*")))
    assert tokenizer.decode(tokenizer.encode("<action>guess zq7</action>")) == "<action>guess zq7</action>"


def test_a_file_saved_or_typed_another_way_is_the_same_study(finished, copy):
    text = STUDY.replace("fast:", "Fast:").replace("seeds", "Seeds").replace("1e-2", "0.01")
    text = text.replace("slow: {}", "slow: {gamma: 0.9}\n")  # a default, spelt out
    assert study(copy, text="\ufeff" + text.replace("\n", "\r\n")) == 0
    assert (records(copy), result_in(copy)) == (records(finished), result_in(finished))


def test_a_changed_arm_runs_again_and_no_other(finished, copy):
    assert study(copy, text=STUDY.replace("1e-2", "2e-2")) == 0
    before, after = records(finished), records(copy)
    assert before.items() <= after.items()
    assert {origin["run"] for origin in result_in(copy)["arms"]["fast"]["origin"]} == after.keys() - before.keys()


def test_a_changed_environment_file_runs_again(copy):
    file, runs = copy / "own.py", []
    for arguments in ("", ", max_turns=1"):
        file.write_text(f"import gymnasium\nmake = lambda: gymnasium.make('GymVerse/Mastermind-v0'{arguments})")
        assert study(copy, "--arms=warm_start", "--seeds=1", f"--set=envs=['{file}:make']") == 0
        runs.append(result_in(copy / "runs")["arms"]["warm_start"]["origin"][0]["run"])
    assert runs[0] != runs[1]


def test_part_of_a_study_leaves_its_results_alone(finished, copy, capsys):
    assert study(copy, "--arms", "fast", "--seeds", "2", "--json") == 0
    (part,) = json.loads(capsys.readouterr().out)
    assert part["arms"]["fast"]["success"] == result_in(finished)["arms"]["fast"]["success"][1:]
    assert (result_in(copy), result_in(copy / "runs")) == (result_in(finished), part)


def test_a_failed_run_is_named_and_spares_the_others(finished, copy, capsys):
    assert study(copy, "--seeds=1", text=STUDY.replace("learning_rate: 1e-2", "max_prompt_tokens: 2")) == 1
    assert "fast, seed 1: failed; see " in capsys.readouterr().err
    assert (records(copy), (copy / "runs/results").exists()) == (records(finished), False)


@pytest.mark.slow
def test_killed_it_keeps_what_was_done_and_ends_on_the_same_weights(finished, tmp_path):
    (file := tmp_path / "mine.yaml").write_text(STUDY)
    command = [GYMVERSE, "study", file, "--runs", tmp_path / "runs", "--jobs=2"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while len(records(tmp_path)) < 5 and process.poll() is None:
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    done = records(tmp_path)
    assert 5 <= len(done) < 8
    assert study(tmp_path, "--jobs=2") == 0
    assert done.items() < records(tmp_path).items()
    assert weights(tmp_path) == weights(finished)


@pytest.mark.slow
def test_terminated_it_leaves_no_run_going(copy):
    (file := copy / "mine.yaml").write_text(STUDY.replace("num_rollouts: 2", "num_rollouts: 9999"))
    with subprocess.Popen([GYMVERSE, "study", file, "--runs", copy / "runs"], stderr=subprocess.DEVNULL) as process:
        while not any(copy.glob("runs/*/episodes/*03.jsonl")) and process.poll() is None:
            time.sleep(0.02)
        runs = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
    _, alive = psutil.wait_procs(runs, 30)
    for run in alive:
        run.kill()
    assert (process.returncode, alive) == (130, [])


def test_a_later_study_in_one_program_has_the_variables_of_its_time(copy, monkeypatch):
    monkeypatch.setenv("CHOSEN_GAME", "GymVerse/Mastermind-v0")
    (file := copy / "own.py").write_text(
        "import os, gymnasium\nmake = lambda: gymnasium.make(os.environ['CHOSEN_GAME'])"
    )
    assert study(copy, "--arms=slow", "--seeds=1", f"--set=envs=['{file}:make']") == 0


@pytest.mark.slow
def test_a_scale_runs_under_accelerate_launch(copy):
    shutil.copy(ROOT / "recipes/launch/one_gpu.yaml", copy)
    (file := copy / "own.py").write_text(
        "import os, gymnasium\n"
        "print('precision', os.environ.get('ACCELERATE_MIXED_PRECISION'))\n"
        "make = lambda: gymnasium.make('GymVerse/Mastermind-v0')"
    )
    flags = "--arms=slow", "--seeds=1", f"--set=envs=['{file}:make']"
    assert study(copy, *flags, text=f"{STUDY}    launch: one_gpu.yaml\n") == 0
    (origin,) = result_in(copy / "runs")["arms"]["slow"]["origin"]
    assert "precision bf16" in (copy / "runs" / origin["run"] / "log.txt").read_text()


@pytest.mark.parametrize(
    ("old", "new", "flags", "message"),
    [
        ("learning_rate: 1e-2", "lerning_rate: 1e-2", [], "Did you mean learning_rate"),
        ("learning_rate: 1e-2", "advantage: grop", [], "In the arm fast"),
        ("learning_rate: 1e-2", "envs: [GymVerse/Nimm-v0]", [], "GymVerse/Nim-v0"),
        ("learning_rate: 1e-2", "seed: 3", [], "sets seed"),
        ("learning_rate: 1e-2", "episodes_per_rollout: 3", [], "multiple"),
        ("baseline: slow", "baseline: slwo", [], "no arm 'slwo'"),
        ("baseline: slow", "", [], "needs baseline"),
        ("fast:", "slow:", [], "has slow twice"),
        ("    scratch:", "    arms: {fsat: {}}\n    scratch:", [], "no arm 'fsat'"),
        ("    scratch:", "    launch: absent.yaml\n    scratch:", [], "absent.yaml"),
        ("scratch:", "scrach:", [], "unknown key 'scrach'"),
        ("width: 32", "width: 30", [], "multiple of 16"),
        ("[1, 2]", "[1, 1]", [], "one twice"),
        ("[1, 2]", "[1, 2", [], "not valid YAML"),
        ("", "", ["--arms=fats"], "no arm 'fats'"),
        ("", "", ["--scale=paper"], "no scale 'paper'"),
        ("", "", ["--set=gama=1"], "Did you mean gamma"),
        ("", "", ["--set=gamma"], "OPTION=VALUE"),
        ("", "", ["--jobs=0"], "--jobs"),
    ],
)
def test_a_mistake_is_refused_before_the_first_run(tmp_path, capsys, old, new, flags, message):
    assert study(tmp_path, *flags, text=STUDY.replace(old, new)) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "runs").exists()


def test_intervals_are_students_and_differences_are_paired():
    assert estimate([0.1, 0.2, 0.3]) == pytest.approx({"mean": 0.2, "margin": 4.3027 * 0.1 / 3**0.5}, abs=1e-4)
    assert estimate([0.4]) == {"mean": 0.4, "margin": None}

    def arm(success, curve):
        return {"success": success, "training_curve": [list(enumerate(curve, 1))] * 2}

    found = _against(arm([0.3, 0.9], [0] * 3 + [1] * 7), arm([0.2, 0.8], [0] * 7 + [1] * 3))
    assert found["difference"] == pytest.approx({"mean": 0.1, "margin": 0})
    assert found["rollouts_to_baseline"] == 0.6  # three wins among the last five rollouts


def test_a_rewritten_result_does_not_make_the_commit_dirty_but_edited_code_does(tmp_path):
    assert commit_of(tmp_path) is None
    result, code = tmp_path / "studies/results/mixture.json", tmp_path / "trainer.py"
    result.parent.mkdir(parents=True)
    result.touch()
    code.touch()
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Begin"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    clean = commit_of(tmp_path)
    result.write_text("{}")
    assert commit_of(tmp_path) == clean
    code.write_text("pass")
    assert commit_of(tmp_path) == f"{clean}-dirty"
