"""A pack's folder is played in the sandbox, without being installed."""

import copy
import inspect
import json
import pickle
import sys

import pytest

from generated_envs.algo import hidden_sort
from gymverse_envs import UsageError, evaluate, read_episodes
from gymverse_envs.cli.main import main
from gymverse_envs.rollout.pools import load_entries
from gymverse_verifiers.isolation import shared
from tests.envrl_trl.conftest import build, tiny  # noqa: F401
from tests.programs import needs

SOURCE = inspect.getsource(hidden_sort)
ON_COMPARE = "        if first == second:\n"


@pytest.fixture
def pack(tmp_path):
    """Write a pack of copies of HiddenSort, each with a line of its own at the start of a comparison."""
    needs("bwrap")

    def pack(split=lambda name: "train", **lines):
        (folder := tmp_path / "my pack/src/mine_envs/algo").mkdir(parents=True, exist_ok=True)
        for name, line in (lines or {"HiddenSort": "pass"}).items():
            source = SOURCE.replace(ON_COMPARE, f"        {line}\n{ON_COMPARE}").replace("HiddenSort", name)
            (folder / f"{name.lower()}.py").write_text(source)
        names = lines or ["HiddenSort"]
        listed = [{"name": name, "domain": "algo", "split": split(name), "module": name.lower()} for name in names]
        (folder.parent / "pack.json").write_text(json.dumps({"format": 1, "namespace": "Mine", "environments": listed}))
        return str(tmp_path / "my pack")

    return pack


def made(target, **arguments):
    return [pool.borrow() for pool in load_entries(target, arguments)[0]]


@pytest.mark.parametrize("options", [{}, {"agent": "random"}, {"tools": True}, {"env_args": {"reward": "dense"}}])
def test_it_plays_the_episodes_that_it_would_outside_and_is_never_imported(pack, options):
    inside, outside = (
        evaluate(target, episodes=3, complexity=[1, 4], **options).episodes
        for target in (pack(), hidden_sort.HiddenSort)
    )
    assert [one.steps for one in inside] == [one.steps for one in outside]
    assert {(one.env_id, one.error) for one in inside} == {("Mine/HiddenSort-v0", None)}
    assert not [name for name in sys.modules if name.startswith("mine_envs")]


def test_its_code_reaches_no_file_and_no_variable(pack, tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET_WORD", "plum")
    (secret := tmp_path / "secret").write_text("plum")
    lines = {
        "Reads": f"return Outcome(open({str(secret)!r}).read())",
        "Lists": "import os; return Outcome(str(os.environ))",
    }
    reads, lists = evaluate(pack(**lines), "random", episodes=2, complexity=5, seed=3).episodes
    assert "FileNotFoundError" in reads.error
    assert "PYTHONHASHSEED" in str(lists.steps)
    assert "plum" not in str(lists.steps)


@pytest.mark.parametrize(
    ("line", "message"),
    [("while True: pass", "hung"), ("import os; os._exit(3)", "ended its process"), ("1 / 0", "ZeroDivisionError")],
)
def test_one_that_fails_loses_its_own_episode_and_no_other(pack, monkeypatch, line, message):
    monkeypatch.setattr(shared, "DEFAULT_TIMEOUT", 2)
    episodes = evaluate(pack(Sound="pass", Faulty=line), episodes=4, concurrency=4).episodes
    assert [one.success for one in episodes if one.env_id == "Mine/Sound-v0"] == [True, True]
    assert [message in one.error for one in episodes if one.env_id == "Mine/Faulty-v0"] == [True, True]


def test_pay_without_a_win_is_an_error(pack):
    line = "import gymverse_envs as core; core.TaskEnv._worth = lambda self, outcome: 0.75"
    (episode,) = evaluate(pack(Pays=line), episodes=1).episodes
    assert "paid 0.75 without a win" in episode.error


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_is_independent(pack, duplicate):
    (env,) = made(pack())
    env.reset(seed=1, options={"complexity": 3})
    first, *_, last = env.reset(seed=2)[1]["instructions"].partition("Items: ")[2].rstrip(".").split()
    env.step(f"compare {first} {last}")
    other = duplicate(env)
    assert other.step(f"compare {last} {first}") == env.step(f"compare {last} {first}")
    assert other.reset(seed=0)[1]["complexity"] == 3


def test_held_out_environments_are_played_only_when_asked_for(pack):
    folder = pack(lambda name: name.lower(), Train="pass", Test="pass")
    for target, arguments, ids in [
        (folder, {}, ["Mine/Train-v0"]),
        (folder, {"split": "all"}, ["Mine/Train-v0", "Mine/Test-v0"]),
        (f"{folder}:test", {}, ["Mine/Test-v0"]),
    ]:
        assert [pool.name for pool in load_entries(target, arguments)[0]] == ids


def test_mistakes_name_their_cause(pack, tmp_path, capsys):
    folder = pack()
    top = hidden_sort.HiddenSort.levels.top
    for argv, message in [
        ([f"{folder}:HidenSort"], "Did you mean HiddenSort?"),
        ([folder, "--complexity", "99"], f"The top level of Mine/HiddenSort-v0 is {top}."),
        ([folder, "--env-arg", "reward=some"], "reward must be one of"),
        ([folder, "--env-arg", "split=test"], "no environments in the split test"),
    ]:
        assert (main(["eval", *argv]), message in capsys.readouterr().err) == (2, True), message
    (tmp_path / "my pack/src/mine_envs/pack.json").write_text("[]")
    with pytest.raises(UsageError, match="not a pack's manifest"):
        evaluate(folder)


def test_a_folder_that_is_no_pack_points_to_one_inside_it(pack, tmp_path):
    folder = pack()
    for named, ending in [
        (tmp_path, f"Did you mean {folder}?"),
        (f"{folder}/src", f"Did you mean {folder}/src/mine_envs?"),
        (f"{folder}/src/mine_envs/algo", "src/NAME/pack.json."),
    ]:
        with pytest.raises(UsageError, match="is a folder, but not a pack") as raised:
            evaluate(str(named))
        assert str(raised.value).endswith(ending)


def test_an_evaluation_does_not_go_on_after_an_edit(pack, tmp_path):
    evaluate(pack(), episodes=1, out=tmp_path / "out")
    with pytest.raises(UsageError, match="has changed"):
        evaluate(pack(HiddenSort="pass  # edited"), episodes=1, out=tmp_path / "out")


def test_the_trainer_imitates_its_solver_and_plays_it(pack, build):  # noqa: F811
    trainer = build(pack(), warm_start_episodes=2, num_rollouts=1, advantage="gigpo", max_turns=3)
    trainer.train()
    assert {(one.name, one.error) for one in read_episodes(trainer.args.output_dir)} == {("Mine/HiddenSort-v0", None)}
