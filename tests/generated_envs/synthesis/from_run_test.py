"""The diagnosis of a run's episodes, and what the writer is asked on it."""

import json
import re
from dataclasses import replace

import pytest

from generated_envs.synthesis.diagnosis import Results, parting_turn, tally
from generated_envs.synthesis.run_folder import RunFolder
from gymverse_envs import Episode, Step, evaluate, list_envs
from gymverse_envs.rollout.episodes import as_lines
from tests.generated_envs.synthesis.scripted import code, concept, policies, verdict
from tests.servers import KEY

START = ("--batch", "--model", "writer")
LOST, WON = "GymVerse/HiddenSort-v0", "GymVerse/Mastermind-v0"


def episodes(level, *groups, rollout=0):
    """Each group is a text with a w for each win and an l for each loss."""
    return [
        Episode(
            env_id="a", seed=group, complexity=level, success=mark == "w", rollout=rollout, group=group, steps=[step]
        )
        for group, marks in enumerate(groups)
        for mark in marks
        for step in [Step(observation="o", response="r", action="r", valid=True, reward=float(mark == "w"))]
    ]


def results_of(*parts):
    tally(results := {}, [episode for part in parts for episode in part])
    return results["a"]


@pytest.mark.parametrize(
    ("parts", "standing", "level", "progress"),
    [
        ([episodes(1, "wwww", "wwwl")], "mastered", 1, 0.875),
        ([episodes(1, "wwww", "wwll"), episodes(2, "llll", "lllw", rollout=1)], "out of reach", 2, 0.875),
        ([episodes(3, "wwll", "wwll"), episodes(4, "llll", rollout=1)], "learning", 3, 2.5),
        ([episodes(0, "wwww")], "hardly played", 0, 1),
    ],
)
def test_the_highest_level_that_was_played_often_enough_decides(parts, standing, level, progress):
    found = results_of(*parts)
    assert (found.standing, found.level, found.progress) == (standing, level, progress)
    assert Results.from_dict(json.loads(json.dumps(found.to_dict()))) == found


def test_groups_that_differ_are_counted_and_errors_are_not():
    broken = [replace(one, error="It hung.") for one in episodes(1, "ll", rollout=1)]
    counts = results_of(episodes(1, "ww", "wl", "ll"), broken).levels[1]
    assert (counts.episodes, counts.wins, counts.groups, counts.differing) == (6, 3, 3, 1)


def test_a_secret_that_an_episode_echoes_is_not_kept(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    step = Step(observation=KEY, response=KEY, action=KEY, valid=True, reward=0)
    found = results_of([Episode(env_id="a", seed=0, steps=[step], final_observation=KEY)])
    assert (KEY in json.dumps(found.to_dict()), len(found.lost)) == (False, 1)


def test_the_turn_at_which_an_episode_parts_from_the_solvers():
    assert [parting_turn(own, ["go a", "go b"]) for own in (["go b"], ["Go  A", "go c"], ["go a"])] == [1, 2, None]


@pytest.fixture
def trained(tmp_path):
    played = (
        evaluate(LOST, "random", episodes=10, complexity=3).episodes + evaluate(WON, "solver", episodes=10).episodes
    )
    tmp_path.joinpath("run/episodes").mkdir(parents=True)
    tmp_path.joinpath("run/episodes/rollout-000000.jsonl").write_text(as_lines(played))
    return tmp_path / "run"


def test_it_asks_for_stepping_stones_harder_relatives_and_something_new(run, trained):
    report = run(*START, "--from-run", trained, "--count", 4, "--topic", "It is {small}.")
    assert [one["parent"] for one in report["environments"]] == [LOST, WON, LOST, ""]
    stone, harder, _, new = (messages[0]["content"] for messages in run.requests().values())
    assert f"{LOST} is out of reach at level 3: the agent wins 0% of 10 episodes. Design a stepping stone" in stone
    assert re.search("part from the solver's at these turns: 1.*The solver plays:.*class HiddenSort", stone, re.DOTALL)
    assert (f"harder relative of {WON}" in harder, "Design a new mechanic" in new) == (True, True)
    assert all("It is {small}." in request for request in (stone, harder, new))
    assert RunFolder(run.out).candidates()[0].brief.unseen == sorted(list_envs(split="test"))


@pytest.mark.slow
def test_the_same_run_asks_for_nothing_more_and_a_later_one_learns_what_was_tried(run, trained):
    run(*START, "--from-run", trained)
    run.answer(concept(), argv=("--from-run", trained))
    run.answer(code())
    report = run.answer(policies(), verdict())
    assert (report["packed"], run(*START, "--from-run", trained)) == (1, report)
    later = evaluate(str(run.out), "random", episodes=10, complexity=9).episodes
    trained.joinpath("episodes/rollout-000000.jsonl").write_text(as_lines(later))
    assert run(*START, "--from-run", trained)["environments"][1]["parent"] == "MyPack/HiddenNumber-v0"
    ((request,),) = run.requests().values()
    assert re.search(f"HiddenNumber, a relative of {LOST}.*The solver plays:\n> above", request["content"], re.DOTALL)


def test_an_episode_file_cannot_name_code_to_run(run, tmp_path):
    tmp_path.joinpath("evil.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    named = [replace(one, env_id=f"{tmp_path}/evil.py:Env") for one in episodes(1, "llll", "llll")]
    tmp_path.joinpath("played.jsonl").write_text(as_lines(named))
    assert run(*START, "--from-run", tmp_path / "played.jsonl")["open_requests"] == 1
    assert not tmp_path.joinpath("ran").exists()


def test_mistakes_name_their_cause(run, trained, tmp_path):
    for argv, cause in [((tmp_path,), "holds no episodes"), ((trained, "--domain", "algo"), "Leave out --domain")]:
        run(*START, "--from-run", *argv, status=2)
        assert (cause in run.said, run.out.exists()) == (True, False)
