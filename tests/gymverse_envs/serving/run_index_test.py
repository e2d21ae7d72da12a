"""What the viewer reads from a run's files, and what its routes answer."""

import json
from dataclasses import replace

import pytest

from gymverse_envs import Episode, evaluate
from gymverse_envs.cli.main import main
from gymverse_envs.rollout.episodes import as_lines
from gymverse_envs.serving.run_index import RunIndex, index_runs
from gymverse_envs.serving.run_listing import Search
from gymverse_envs.serving.viewer import make_viewer
from tests.envrl_trl.conftest import build, tiny  # noqa: F401
from tests.envrl_trl.tiny import logged
from tests.gymverse_envs.serving.made_runs import played, write, write_rollout, write_run
from tests.pages import ROOT


def lines(*seeds):
    return as_lines(Episode(env_id="toy", seed=seed) for seed in seeds)


def seeds(index):
    assert index.catch_up(60)
    return [index.episode(row.key)[1].seed for row in index.rows()]


def summary(path, env=""):
    index = RunIndex(path)
    assert index.catch_up(60)
    return index.summary(env)


def column(records, name):
    return [record[name] for record in records]


@pytest.fixture
def viewer(monkeypatch):
    """A function that asks the routes of some runs, which may take as long as they need."""
    monkeypatch.setattr("gymverse_envs.serving.viewer._READING_SECONDS", 600)

    def viewer(*paths):
        client = make_viewer(index_runs(paths), None).test_client()
        return lambda route, **query: client.get(f"/api/{route}", query_string=query).json

    return viewer


def test_it_follows_a_file_that_grows_is_written_anew_and_goes(tmp_path):
    index, path = RunIndex(tmp_path), tmp_path / "episodes.jsonl"
    whole = lines(1, 2, 3)
    for text, expected in [("", []), (whole[:-30], [1, 2]), (whole[:-1], [1, 2, 3]), (whole + lines(4), [1, 2, 3, 4])]:
        path.write_text(text)
        assert (seeds(index), index.summary()["problems"]) == (expected, [])
    path.write_text(lines(5, 6, 7, 8, 9))
    assert seeds(index) == [5, 6, 7, 8, 9]
    path.unlink()
    assert seeds(index) == []
    tmp_path.rmdir()
    assert (seeds(index), index.summary()["problems"]) == ([], [f"{tmp_path.name} is no longer there."])


def test_a_large_run_is_read_and_searched_a_part_at_a_time(tmp_path):
    (tmp_path / "one.jsonl").write_text(lines(1, 2))
    index, search = RunIndex(tmp_path / "one.jsonl"), Search("toy")
    assert [(index.catch_up(0), len(index.rows())) for _ in range(3)] == [(False, 1), (False, 2), (True, 2)]
    found = [search.rows(index.files, 0) for _ in range(3)]
    assert [(is_all, len(rows)) for rows, is_all in found] == [(False, 1), (False, 2), (True, 2)]


@pytest.mark.parametrize("bad", ["{", "[]", '{"steps": []}', json.dumps({**json.loads(lines(1)), "format": 2})])
def test_a_bad_line_is_named_and_the_rest_is_shown(tmp_path, bad):
    (tmp_path / "run.jsonl").write_text(f"{lines(1)}\n{bad}\n{lines(2)}", encoding="utf-8-sig", newline="\r\n")
    index = RunIndex(tmp_path)
    assert seeds(index) == [1, 2]
    assert index.summary()["problems"][0].startswith("Line 3 of run.jsonl")


@pytest.mark.parametrize("bad", ["{", '{"format": 1}', '{"format": 1, "history": [{"time/rollout": 1, "step": "x"}]}'])
def test_a_damaged_log_is_named_and_the_episodes_are_shown(tmp_path, bad):
    (write_run(tmp_path) / "metrics.json").write_text(bad)
    found = summary(tmp_path)
    assert (found["episodes"], found["problems"][0][:28]) == (280, "metrics.json cannot be read.")


def test_only_the_runs_files_can_be_read(tmp_path, viewer):
    (tmp_path / "run").mkdir()
    (tmp_path / "other.jsonl").write_text(lines(1))
    (key,) = column(viewer(tmp_path)("episodes")["rows"], "key")
    ask = viewer(tmp_path / "run")
    for wrong in (f"../{key}", "", "x:y:z"):
        assert ask("episode", episode=wrong)["error"]["code"] == "unknown_episode"
    assert ask("episodes", run="..")["error"]["code"] == "unknown_run"
    assert main(["view", str(tmp_path), str(tmp_path / "none")]) == 2


def test_an_address_names_its_episode_wherever_it_moves_and_never_another(tmp_path, viewer):
    (path := tmp_path / "episodes.jsonl").write_text(lines(1, 2, 2))
    ask = viewer(tmp_path)
    keys = column(ask("episodes")["rows"], "key")
    assert [ask("episode", episode=key)["row"]["number"] for key in keys] == [3, 2, 1]
    path.write_text(lines(3, 4, 5, 1))
    assert ask("episode", episode=keys[2])["seed"] == "1"
    assert ask("episode", episode=keys[0])["error"]["code"] == "unknown_episode"
    assert [ask("episodes", **{"from": key})["has_moved"] for key in keys] == [True, True, False]


def test_the_list_is_in_the_order_of_play(tmp_path, viewer):
    write_rollout(write_run(tmp_path), 5)
    rows = viewer(tmp_path)("episodes", env="a", search="19.")["rows"]
    training = [("training", number) for number in (4, 3, 2, 1)]
    expected = [("training", 5), ("rl", 4), *training, ("warm-start", 0), ("before", 0)]
    assert [(row["stage"], row["rollout"]) for row in rows] == expected


@pytest.mark.parametrize(
    ("phrase", "found"), [("7", ["7"]), ("17", ["8", "17"]), ('"ÉTÉ"', ["8"]), ("SHELF 7", ["17"]), ("seed", [])]
)
def test_a_search_finds_seeds_tasks_and_text_but_no_field_names(tmp_path, viewer, phrase, found):
    toy = Episode(env_id="toy", seed=7)
    others = [replace(toy, seed=17, final_observation="On shelf 7."), replace(toy, seed=8, task_index=17, task='"Été"')]
    write(tmp_path / "episodes.jsonl", [toy, *others])
    assert column(viewer(tmp_path)("episodes", search=phrase)["rows"], "seed") == found


def test_runs_are_named_by_what_tells_them_apart(tmp_path):
    paths = [tmp_path / name for name in ("a/1/run", "b/1/run", "b/../b/1/run")]
    for path in paths:
        path.mkdir(parents=True, exist_ok=True)
    assert (list(index_runs(paths)), list(index_runs(paths[1:]))) == (["a/1/run", "b/1/run"], ["run"])


def test_the_figures_of_an_evaluation_are_its_reports(tmp_path):
    report = evaluate("GymVerse/Mastermind-v0", "random", complexity=[1, 2], repeats=2, out=tmp_path)
    found = summary(tmp_path)
    assert column(found["levels"], "success") == [score.success_rate for score in report.scores.values()]
    (result,) = found["results"]
    assert (result["success"], result["interval"]) == (report.overall.success_rate, report.overall.confidence_interval)


def test_an_error_leaves_a_gap_only_where_it_was(tmp_path):
    episodes = played((10, 10), rollout=1)
    episodes[0].error = "It broke."
    write(write_run(tmp_path) / "episodes/rollout-000001.jsonl", episodes)
    assert column(summary(tmp_path)["rollouts"], "success") == [0.525, None, 0.575, 0.6]
    assert column(summary(tmp_path, "b")["rollouts"], "success") == [0.5] * 4


@pytest.mark.parametrize("kept", [{}, {"log_episodes_limit": 1}, {"log_episodes": False}], ids=str)
def test_the_curves_of_a_training_run_whatever_it_keeps(build, tmp_path, kept):  # noqa: F811
    trainer = build(logging_steps=1, sp_coef=0.2, eval_strategy="steps", eval_steps=2, eval_on_start=True, **kept)
    trainer.train()
    for env in ("", "Walk"):
        found = summary(tmp_path / "run", env)
        assert column(found["rollouts"], "rollout") == [1, 2]
        assert column(found["rollouts"], "success") == logged(trainer, "success_rate")
        assert column(found["evaluations"], "rollout") == [0, 2]
        assert column(found["evaluations"], "success") == logged(trainer, "eval_success_rate")
        assert found["losses"]["sp_loss"] == list(enumerate(logged(trainer, "dynamics/sp_loss"), 1))


@pytest.mark.parametrize("name", ["run", "evaluation"])
def test_stored_runs_open_whole(viewer, name):
    folder = ROOT / "tests/stored/format_1" / name
    stored = [json.loads(line) for path in folder.rglob("*.jsonl") for line in path.read_text().splitlines()]
    ask = viewer(folder)
    shown = [ask("episode", episode=row["key"]) for row in ask("episodes")["rows"]]
    assert sorted(column(shown, "steps"), key=str) == sorted(column(stored, "steps"), key=str)
    assert column(ask("runs"), "problems") == [[]]
