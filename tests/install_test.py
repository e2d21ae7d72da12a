"""The package works once installed, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.docs_test import SMALL
from tests.envrl_trl.tiny import save_model
from tests.pages import ROOT, blocks
from tests.programs import needs


def not_source(folder, names):
    outputs = ("build", "dist", "runs") if Path(folder) == ROOT else ()
    return shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", *outputs)(folder, names)


def modules(package):
    return {file.relative_to(package) for file in package.rglob("*.py")}


@pytest.mark.parametrize("way", ["wheel", "git"])
@pytest.mark.slow
def test_an_installed_copy_plays_and_trains(tmp_path, way):
    def run(*command):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        result = subprocess.run(command, cwd=tmp_path, env=variables, text=True, capture_output=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    needs("bwrap" if way == "wheel" else "git")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=not_source)
    if way == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, source)  # by way of the source archive
        (target,) = tmp_path.glob("*.whl")
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
            run(*git, *command)
        target = f"git+{source.as_uri()}"
    venv.create(tmp_path / "env", with_pip=True)
    python, gymverse = (tmp_path / "env/bin" / name for name in ("python", "gymverse"))
    run(python, "-m", "pip", "install", "--no-deps", "verifiers")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    theirs = {path: path.read_bytes() for path in packages.glob("verifiers/**/*.py")}
    run(python, "-m", "pip", "install", "--constraint", ROOT / "constraints.txt", target)
    shutil.rmtree(source)

    run(python, "-c", blocks(ROOT / "README.md", "python")[0])
    found = run(python, "-c", "from importlib.util import find_spec as f; print(f('torch'), f('verifiers').origin)")
    assert found.split() == ["None", str(packages / "verifiers/__init__.py")]
    assert {path: path.read_bytes() for path in packages.glob("verifiers/**/*.py")} == theirs
    assert (packages / "generated_envs/logic/horn_proof_test.py").is_file()
    assert (packages / "generated_envs/synthesis/authoring.md").read_text() == (
        ROOT / "docs/guides/write-an-environment.md"
    ).read_text()
    assert modules(packages / "gymverse_verifiers") == modules(ROOT / "verifiers/gymverse_verifiers")
    for package in ("gymverse_envs", "generated_envs", "envrl_trl", "gymverse_evolve"):
        assert modules(packages / package) == modules(ROOT / package)
    refused = subprocess.run([gymverse, "train"], text=True, capture_output=True)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "gymverse[train]" in refused.stderr

    envs = ["GymVerse/Logic-v0"]
    if way == "wheel":
        run(python, "-m", "pip", "install", shutil.copytree(ROOT / "examples/model_written", tmp_path / "pack"))
        shutil.rmtree(tmp_path / "pack")
        envs = [f"ModelWritten/{name}-v0" for name in ("FlowLadder", "FlowGaps", "BuriedPatch", "LeakSurvey")]
        run(python, "-c", f"import gymnasium as gym, gymverse_envs; [gym.make(name).reset() for name in {envs}]")
        played = json.loads(run(gymverse, "eval", *envs, "--complexity=1,10", "--episodes=2", "--json"))
        assert [row["success_rate"] for row in played["results"]] == [1] * 8
        verdicts = json.loads(run(gymverse, "verify", *envs, "--strict", "--sandbox", "--seeds=2", "--json"))
        unpassed = {check["name"] for one in verdicts for check in one["checks"] if check["status"] != "passed"}
        assert unpassed == {"kept_shortcuts", "upper_levels", "cheating_model", "rubric"}
        run(gymverse, "certify", "--check", *envs)

    # Borrow the training libraries. A path named in a .pth file comes last, and its own .pth files are not read.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert Path(run(python, "-c", "import envrl_trl; print(envrl_trl.__file__)")).is_relative_to(packages)
    sizes = [f"--{name}={value}" for name, value in SMALL.items()]
    model = save_model(tmp_path / "tiny")
    recipe = ["--config=quickstart", "--warm_start_episodes=2"]
    assert "after RL" in run(gymverse, "train", *recipe, "--model", model, "--envs", *envs, *sizes)
    smaller = ["--arms=with_faulty", "--scale=paper", "--set=num_rollouts=-1"]  # it is read whole, and then refused
    refused = subprocess.run([gymverse, "study", "correctness", *smaller], cwd=tmp_path, text=True, capture_output=True)
    assert "In the arm with_faulty of correctness: num_rollouts must be" in refused.stderr
    assert len(list(packages.glob("envrl_trl/recipes/**/*.yaml"))) == len(list(ROOT.glob("recipes/**/*.yaml")))
