import json
import re
import sys
from random import Random

import gymnasium as gym
import pytest

from gymverse_envs import UsageError, evaluate
from tests.benchmark_data import ALFWORLD, newer_rules, play, read_lines, real, write_kitchen, write_lines
from tests.programs import COMPILER, needs

FETCH = ["go to fridge 1", "open fridge 1", "take egg 2 from fridge 1", "go to shelf 1"]
TYPES = {
    "pick": "pick_and",
    "look": "look_at",
    "clean": "pick_clean",
    "heat": "pick_heat",
    "cool": "pick_cool",
    "pick2": "pick_two",
}


def make(folder, **arguments):
    return gym.make(ALFWORLD, data_dir=folder, **arguments).unwrapped


def in_newer_wording(path, folder):
    game = json.loads(path.read_text())
    task = re.search(r'Your task is to: ([^"]*)\."', game["grammar"])[1]
    return write_lines(folder / f"{path.parent.name}.tw-pddl", [game | newer_rules(task)])


def test_a_kitchen_reads_as_worked_out_by_hand(tmp_path):
    write_kitchen(tmp_path)
    env = make(tmp_path, strict=True)
    opening, info = env.reset()
    assert "you see a fridge 1, a microwave 1, a shelf 2, and a shelf 1.\n\nYour task is to: put a egg" in opening
    assert (info["instructions"], info["task_type"]) == ("Your task is to: put a egg on a shelf.", "pick")
    assert play(env, FETCH[:2])[0].endswith("In it, you see a egg 2, and a egg 1.")
    assert play(env, FETCH[2:])[4]["admissible_actions"] == (
        *("examine egg 2", "examine shelf 1", "examine shelf 2", "go to fridge 1", "go to microwave 1", "help"),
        *("inventory", "look", "move egg 2 to shelf 1", "move egg 2 to shelf 2"),
    )
    observation, *_, info = env.step("go to shelf 2")
    assert (observation, info["valid"], info["action"]) == ("Nothing happens.", False, "go to shelf 2")


@pytest.mark.parametrize("words", ["put egg 2 in shelf 1", "put egg 2 in/on shelf 1", "Move  Egg 2 to shelf 1."])
@pytest.mark.parametrize("strict", [False, True])
def test_other_spellings_are_taken_unless_strict(tmp_path, words, strict):
    write_kitchen(tmp_path)
    env = make(tmp_path, strict=strict)
    env.reset()
    info = play(env, [*FETCH, words])[4]
    assert info["success"] is not strict
    assert strict or info["action"] == "move egg 2 to shelf 1"


def test_rules_and_wording_come_from_the_file(tmp_path):
    path = write_kitchen(tmp_path)
    text = path.read_text().replace("take {o} from", "lift {o} off").replace("(not (holdsAny ?a))  ;", ";")
    path.write_text(text)
    env = make(tmp_path)
    env.reset()
    actions = [*FETCH[:2], "lift egg 1 off fridge 1", "lift egg 2 off fridge 1", "inventory"]
    assert play(env, actions)[0] == "You are carrying: a egg 2, and a egg 1."


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(isClean ?o)\\n", "(forall (?x - object) (isClean ?x))\\n"),
        ("(pickupable ?o)\\n", "(imply (heatable ?o) (pickupable ?o))\\n"),
        ("You close the {r.name}", "You close the {r.adj}"),
    ],
)
def test_what_the_native_engine_does_not_understand_is_refused(tmp_path, old, new):
    path = write_kitchen(tmp_path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UsageError, match='engine="reference"'):
        make(tmp_path).reset()


def test_only_solvable_games_of_the_six_types_are_tasks(tmp_path, monkeypatch):
    folder = tmp_path / "movable"
    for name in ("b", "with_movable_recep", "EggSliced"):
        write_kitchen(folder, name)
    write_kitchen(folder, "a", hot=True)
    write_kitchen(folder, "c", solvable=False)
    monkeypatch.setenv("ALFWORLD_DATA", str(folder))
    env = gym.make(ALFWORLD).unwrapped
    assert [env.reset(options={"task": task})[1]["task_type"] for task in range(env.num_tasks)] == ["heat", "pick"]
    assert (list(env.tasks_at(1)), list(env.tasks_at(10))) == ([1], [0])


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:500],
        lambda text: "[]",
        lambda text: text.replace('"solvable"', '"other"'),
        lambda text: text.replace("(:init", ""),
        lambda text: text.replace("(openable Fridge_bar_1)", "(openable Fridge_bar_1"),
        lambda text: text.replace("(openable Fridge_bar_1)", "(inReceptacle Fridge_bar_1)"),
    ],
)
def test_a_damaged_game_is_named(tmp_path, damage):
    path = write_kitchen(tmp_path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(UsageError, match=re.escape(f"{path} is damaged")):
        make(tmp_path).reset()


def test_the_recorded_rollouts_match(tmp_path):
    data = real("alfworld")
    env = make(data, strict=True, max_turns=500)
    rollouts = read_lines(data / "transcripts/reference_rollouts.jsonl")
    assert len(rollouts) == 36
    for rollout in rollouts:
        path = data / rollout["game"]
        game = path if rollout["logic"] == "as_stored" else in_newer_wording(path, tmp_path)
        for step in rollout["steps"]:
            action = step["action"]
            observation, *_, info = env.reset(options={"game": game}) if action is None else env.step(action)
            assert (observation, info["success"]) == (step["obs"], step["won"])
            assert list(info["admissible_actions"]) == ([] if step["won"] else step["admissible"])


def test_the_expert_transcripts_replay_and_win():
    data = real("alfworld")
    env = make(data, strict=True, max_turns=500)
    transcripts = sorted(data.glob("json_2.1.1/train/*/*/gt_traj.json"))
    assert len(transcripts) == 599
    for path in transcripts:
        turns = [turn["value"] for turn in json.loads(path.read_text())]
        seen = [env.reset(options={"game": path.with_name("game.tw-pddl")})[0]]
        for action in turns[1::2]:
            observation, *_, info = env.step(action)
            seen.append(re.sub(r"^You arrive at loc \d+\. ", "", observation))
        assert info["success"], path
        assert seen[: len(turns[::2])] == turns[::2], path


@pytest.mark.parametrize(("split", "games"), [("train", 599), ("valid_seen", 140), ("valid_unseen", 134)])
def test_the_oracle_wins_every_game(split, games):
    report = evaluate(ALFWORLD, env_args={"data_dir": str(real("alfworld")), "split": split})
    assert report.overall.successes == len(report.episodes) == games
    counts = {kind: len(list(real("alfworld").glob(f"*/{split}/{name}*/*/*.tw-pddl"))) for kind, name in TYPES.items()}
    assert {kind: score["episodes"] for kind, score in report.to_dict()["results"][0]["by_type"].items()} == counts
    assert re.search(r"pick +look +clean +heat +cool +pick2 +all", str(report))


@pytest.mark.parametrize("newer", [False, True])
@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.slow
def test_random_walks_match_the_live_reference(kind, newer, tmp_path):
    needs(COMPILER)
    rng, data, argv = Random(f"{kind}{newer}"), real("alfworld"), list(sys.argv)
    path = rng.choice(sorted(data.glob(f"*/valid_seen/{TYPES[kind]}*/*/*.tw-pddl")))
    options = {"game": in_newer_wording(path, tmp_path) if newer else path}
    ours, theirs = (make(data, split="valid_seen", strict=True, engine=engine) for engine in ("native", "reference"))
    result = ours.reset(options=options)
    assert result == theirs.reset(options=options)
    for action in [*ours.oracle()[:-1], *[None] * 15]:
        by_verb = {one.split()[0]: one for one in sorted(result[-1]["admissible_actions"], key=lambda _: rng.random())}
        action = action or rng.choice([*by_verb.values(), "put it down"])
        result = ours.step(action)
        assert result == theirs.step(action)
        if result[2]:
            break
    assert sys.argv == argv


def test_the_reference_has_an_oracle_and_maps_no_library_for_each_episode(tmp_path):
    def mappings():
        with open("/proc/self/maps") as maps:
            return {line.split()[5] for line in maps if "libdownward" in line}

    needs(COMPILER)
    write_kitchen(tmp_path, hot=True)
    env, mapped = make(tmp_path, engine="reference"), []
    for _ in range(3):
        env.reset()
        assert play(env, env.oracle())[4]["success"]
        mapped.append(mappings())
    assert mapped[0] == mapped[2] != set()
