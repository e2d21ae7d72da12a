"""Second writers, full disks and Ctrl-C, for every command that meets them."""

import json
import resource
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial

import pytest

from gymverse_envs.cli.main import main
from gymverse_envs.core.storage import held
from tests.envrl_trl.conftest import tiny  # noqa: F401
from tests.pages import ROOT

GAME = "GymVerse/Mastermind-v0"
TRAIN = "--num_rollouts 1 --episodes_per_rollout 2 --num_generations 2 --max_completion_length 2 --eval_episodes 1"


@contextmanager
def held_elsewhere(path, is_folder):
    taken, done = threading.Event(), threading.Event()

    def hold():
        with held(path, is_folder):
            taken.set()
            done.wait()

    (thread := threading.Thread(target=hold)).start()
    taken.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def files_of_at_most(size):
    """A write past it fails as on a full disk."""
    usual, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        signal.signal(signal.SIGXFSZ, handler)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "is_folder"),
    [
        (f"eval {GAME} --out", True),
        (f"demos {GAME} --out", False),
        (f"verify {GAME} --judge m --batch", True),
        (f"train --model none --envs {GAME} --output_dir", True),
    ],
)
def test_a_second_writer_is_refused(tmp_path, capsys, command, is_folder):
    with held_elsewhere(tmp_path / "out", is_folder):
        assert main([*command.split(), str(tmp_path / "out")]) == 2
    assert "Another run is writing" in capsys.readouterr().err
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        (f"difficulty {GAME} --plot {{}}/p.png", "p.png", "mine"),
        (f"verify {GAME} --judge m --batch {{}}", "requests.jsonl", json.dumps({"custom_id": "a", "body": {}})),
        (f"eval {GAME} --out {{}}", "settings.json", json.dumps({"format": 1})),
        (f"demos {GAME} --out {{}}/demos.jsonl", "demos.jsonl", "mine"),
    ],
)
def test_a_users_file_of_the_same_name_is_refused(tmp_path, capsys, command, name, content):
    (tmp_path / name).write_text(content)
    assert main(command.format(tmp_path).split()) == 2
    assert name in capsys.readouterr().err
    assert contents(tmp_path) == {tmp_path / name: content.encode()}


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_a_full_disk_leaves_the_earlier_plot(tmp_path, capsys, suffix):
    command = ["difficulty", GAME, "--episodes=1", "--complexity=1,2", f"--plot={tmp_path}/p.{suffix}"]
    assert main(command) == 0
    before = contents(tmp_path)
    with files_of_at_most(2000):
        assert main(command) == 2
    assert capsys.readouterr().err.splitlines()[-1].startswith(f"gymverse: {tmp_path}/p.{suffix} cannot be written")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", ["eval", "demos"])
def test_a_full_disk_gives_one_line_and_the_same_command_goes_on(tmp_path, capsys, command):
    argv = [command, GAME, "--episodes=20", f"--out={tmp_path}/out"]
    with files_of_at_most(5000):
        assert main(argv) == 2
    assert capsys.readouterr().err.splitlines()[-1].endswith("cannot be written: File too large. Make room for it.")
    assert main(argv) == 0
    assert [path.name for path in tmp_path.rglob(".*")] == []


@pytest.mark.parametrize(("size", "what"), [(500, ""), (20_000, "The model ")])
def test_a_full_disk_in_training_gives_one_line(tiny, tmp_path, capsys, size, what):  # noqa: F811
    argv = f"train --model {tiny} --envs tests.toy_envs:Walk --output_dir {tmp_path} --save_strategy no {TRAIN}"
    with files_of_at_most(size):
        assert main(argv.split()) == 2
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith(f"gymverse: {what}")
    assert "cannot be written" in last
    assert not [*tmp_path.glob("*.safetensors"), *tmp_path.rglob(".*")]


@pytest.mark.parametrize(
    "command",
    [
        "eval tests.toy_envs:Stuck --agent random",
        "eval tests.toy_envs:Stuck --agent random --env-arg waits_on_io=true --out {out}",
        f"train --model {{model}} --envs tests.toy_envs:Stuck --output_dir {{out}} {TRAIN}",
    ],
)
def test_one_ctrl_c_ends_a_command_that_is_stuck(tiny, tmp_path, command):  # noqa: F811
    argv = [sys.executable, "-m", "gymverse_envs", *command.format(model=tiny, out=tmp_path).split()]
    hearing = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True, cwd=ROOT, preexec_fn=hearing) as process:
        try:
            assert any("stuck" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()
