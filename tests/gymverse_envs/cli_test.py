import io
import json
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from gymverse_envs import evaluate, list_envs, read_episodes
from gymverse_envs.cli.main import main
from gymverse_envs.core import errors

LOGIC = "GymVerse/Logic-v0"


def test_list(capsys):
    assert main(["list", "--json"]) == 0
    assert [env["id"] for env in json.loads(capsys.readouterr().out)["environments"]] == list_envs()
    main(["list", "--domain", "Logic"])
    shown = capsys.readouterr().out
    assert "GymVerse/HornProof-v0" in shown
    assert "Calendar" not in shown


@pytest.mark.parametrize("levels", ["1,2,3", "1-3", "3; 1, 2,"])
def test_eval_prints_json_alone_and_writes_episodes(capsys, tmp_path, levels):
    argv = ["eval", LOGIC, "--episodes", "2", "--complexity", levels, "--json", "--out", str(tmp_path)]
    assert main([*argv, "--env-arg", "max_turns=50", "--env-arg", "feedback=terse"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [(row["complexity"], row["success_rate"]) for row in report["results"]] == [(1, 1), (2, 1), (3, 1)] * 2
    assert [episode.env_args for episode in read_episodes(tmp_path)] == [{"max_turns": 50, "feedback": "terse"}] * 6


def test_lost_episodes_give_status_1(capsys):
    assert main(["eval", "tests.toy_envs:Fragile", "--agent", "random", "--episodes", "4"]) == 1
    assert "the disk is on fire" in capsys.readouterr().out


def test_play(capsys, monkeypatch):
    (episode,) = evaluate("GymVerse/Labyrinth-v0", episodes=1, complexity=2).episodes
    argv = ["play", episode.env_id, "--seed", str(episode.seed), "--complexity", "2"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("what\n" + "\n".join(step.action for step in episode.steps)))
    assert main(argv) == 0
    assert capsys.readouterr().out.endswith(f"Won. Turns: {len(episode.steps) + 1}. Reward: 1.\n")
    assert main(argv) == 0  # at the end of input
    assert episode.steps[0].observation in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("evl", "Did you mean eval?"),
        ("play Labyrinth", "Did you mean GymVerse/Labyrinth-v0?"),
        (f"play {LOGIC} --complexity 0", "at least 1"),
        (f"eval {LOGIC} --complexity 1,21", "from 1 to 20"),
        (f"eval {LOGIC} --complexity hard", "written as 3 or 1,5,10"),
        (f"eval {LOGIC} --episode 3", "Did you mean --episodes?"),
        (f"eval {LOGIC} --episodes 0", "episodes must be"),
        (f"eval {LOGIC} --episodes 99999999999", "to 1000000"),
        (f"eval {LOGIC} --temperature nan", "temperature must be"),
        (f"eval {LOGIC} --agent slover", "Did you mean solver?"),
        (f"eval {LOGIC} --agent hf:", "hf:MODEL"),
        (f"eval {LOGIC} --base-url http://127.0.0.1:1", "only for the agent openai"),
        (f"eval {LOGIC} --agent openai:m --base-url 127.0.0.1:1", "must start with http"),
        (f"eval {LOGIC} --env-arg terse", "KEY=VALUE"),
        (f"eval {LOGIC} --env-arg colour=red", "colour"),
        (f"eval {LOGIC} --out README.md", "is a file"),
        ("eval", "Name at least one environment"),
    ],
)
def test_a_mistake_gives_one_line_and_status_2(capsys, argv, message):
    assert main(argv.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize(
    ("argv", "extra"),
    [
        ("train", "train"),
        *(
            (f"eval {LOGIC} --agent {kind}:m", extra)
            for kind, extra in (("hf", "train"), ("vllm",) * 2, ("openai",) * 2)
        ),
    ],
)
def test_a_missing_extra_gives_the_install_command(capsys, monkeypatch, argv, extra):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    assert main(argv.split()) == 2
    assert f"-m pip install 'gymverse[{extra}]'" in capsys.readouterr().err


@pytest.mark.parametrize("name", sorted(entry_points(group="gymverse.commands").names))
def test_help_has_an_example(capsys, name):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"example:\n  gymverse {name} " in capsys.readouterr().out


def test_the_command_line_imports_no_torch():
    code = f"""
import sys
from importlib.metadata import entry_points
from gymverse_envs.cli.main import main
assert main([]) == main(["list"]) == main(["eval", "{LOGIC}"]) == 0
assert "torch" not in sys.modules
"""
    assert "Train a language model" in subprocess.check_output([sys.executable, "-c", code], text=True)
