import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from generated_envs.algo import hidden_sort
from gymverse_envs import evaluate
from gymverse_envs.cli.main import main
from gymverse_verifiers.measures.difficulty import Curve

SORT, LABYRINTH = "GymVerse/HiddenSort-v0", "GymVerse/Labyrinth-v0"


@pytest.mark.parametrize(
    ("rates", "expected"),
    [([0.9, 0.2, 0.1], -1), ([0.1, 0.3, 0.2], 0.5), ([0.5, 0, 0], -(3**0.5) / 2), ([1, 1, 1], None), ([1], None)],
)
def test_rank_correlation(rates, expected):
    scores = {level: SimpleNamespace(success_rate=rate) for level, rate in enumerate(rates, 1)}
    assert Curve("", scores).rank_correlation == pytest.approx(expected)


def test_difficulty_gives_the_rates_that_eval_does(capsys, tmp_path):
    argv = ["difficulty", "GymVerse/Mastermind-v0", "--episodes=100", "--complexity=1,3,9"]
    assert main([*argv, "--json", "--plot", str(tmp_path / "new/plot.PNG")]) == 0
    (result,) = json.loads(capsys.readouterr().out)["results"]
    scores = evaluate(argv[1], "random", episodes=100, complexity=[1, 3, 9]).scores.values()
    assert [level["success_rate"] for level in result["levels"]] == [score.success_rate for score in scores]
    assert result["rank_correlation"] < 0
    assert (tmp_path / "new/plot.PNG").read_bytes().startswith(b"\x89PNG")
    main(argv)
    assert f"{result['rank_correlation']:.2f}" in capsys.readouterr().out


def test_diversity_finds_a_new_story_on_old_code_and_old_text_on_new_code(capsys, tmp_path):
    source = Path(hidden_sort.__file__).read_text()
    story = '"""Parrots gossip in a jungle. Overhear pairs of them, and name the pecking order."""'
    skin = re.sub(r'"""Some items.*?"""', story, source, flags=re.DOTALL)
    for old, new in {
        "HiddenSort": "Parrots",
        r"[Ii]tem(?!s\()": "bird",
        "light": "meek",
        "compare": "overhear",
    }.items():
        skin = re.sub(old, new, skin)
    (tmp_path / "skin.py").write_text(skin)
    (tmp_path / "heir.py").write_text(f"from {hidden_sort.__name__} import *\nclass Heir(HiddenSort): pass")
    skin, heir = f"{tmp_path}/skin.py:Parrots", f"{tmp_path}/heir.py:Heir"

    assert main(["diversity", SORT, LABYRINTH, skin, heir, "--json", "--plot", str(tmp_path / "map.svg")]) == 1
    found = json.loads(capsys.readouterr().out)
    pairs = {tuple(pair["envs"]): pair for pair in found["pairs"]}
    assert {envs for envs, pair in pairs.items() if pair["near_copy"]} == {(SORT, skin), (SORT, heir), (skin, heir)}
    assert pairs[SORT, skin]["shared_code"] > 0.9
    assert pairs[SORT, heir]["distance"] == pairs[SORT, skin]["distance"] == 0
    assert pairs[SORT, heir]["story_distance"] < 0.01 < 0.25 < pairs[SORT, skin]["story_distance"]
    assert found["environments"][0]["nearest"] in (skin, heir)
    assert {"domains": ["algo", "game"], "distance": pairs[SORT, LABYRINTH]["distance"]} in found["domains"]
    assert "Labyrinth" in (tmp_path / "map.svg").read_text()


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["diversity", SORT, SORT], "two environments"),
        (["diversity", "--plot", "map.txt"], ".png"),
        (["difficulty", SORT, "--plot", "plot"], ".png"),
        (["diversity", SORT, LABYRINTH, "--embedder", str(Path(__file__).parent)], "cannot be loaded"),
    ],
)
def test_a_mistake_says_what_to_do(capsys, argv, message):
    assert main(argv) == 2
    assert message in capsys.readouterr().err
