"""`gymverse compare`."""

import json
import shutil
from random import Random

import pytest

from gymverse_envs import evaluate
from gymverse_envs.cli.main import main
from gymverse_envs.evaluation.comparison import paired_interval
from tests.gymverse_envs.own_agents_test import GAME, Echo


def winning(*remainders):
    return lambda messages: "yes" if int(messages[0]["content"].split()[1]) % 4 in remainders else "no"


def test_differences_are_paired_and_a_run_stands_for_its_last_evaluation(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, agent in (("a", winning(0, 1)), ("b", winning(0, 1, 2)), ("c", winning(1, 2, 3))):
        evaluate(Echo, agent, episodes=40, out=name)
    (stages := tmp_path / "run/evaluations").mkdir(parents=True)
    for name, stage in (("a", "warm-start-000000"), ("a", "rl-000009"), ("c", "rl-000010")):
        shutil.copy(f"{name}/episodes.jsonl", stages / f"{stage}.jsonl")
    assert main(["compare", "a", "b", "run", "--json", "--plot", "gain.png"]) == 0
    agreeing, crossing = json.loads(capsys.readouterr().out)["differences"]
    assert (agreeing["baseline_rate"], agreeing["difference"], crossing["difference"]) == (0.5, 0.25, 0.25)
    assert agreeing["confidence_interval"] == pytest.approx([0.0936, 0.3825], abs=1e-3)
    assert crossing["confidence_interval"][0] < 0
    assert (tmp_path / "gain.png").read_bytes().startswith(b"\x89PNG")


def test_the_interval_holds_the_true_difference_about_as_often_as_it_says():
    rng = Random(0)
    intervals = [paired_interval(rng.choices([1, 0, -1], [0.15, 0.8, 0.05], k=20)) for _ in range(2000)]
    assert 0.94 < sum(low <= 0.1 <= high for low, high in intervals) / 2000 < 0.995


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"episodes": 3}, "only one of them played 1 instances"),
        ({"seed": 1}, "only one of them played 4 instances"),
        ({"max_turns": 2}, "max_turns are None and 2"),
        ({"env_args": {"feedback": "terse"}}, "had the arguments"),
        ({"agent": lambda messages: 1 / 0}, "lost to errors"),
    ],
)
def test_what_is_not_comparable_is_refused(other, message, tmp_path, capsys):
    evaluate(GAME, "random", episodes=2, out=tmp_path / "a")
    evaluate(GAME, **{"episodes": 2} | other, out=tmp_path / "b")
    assert main(["compare", str(tmp_path / "a"), str(tmp_path / "b")]) == 2
    assert message in capsys.readouterr().err
