import json

import pytest

from gymverse_envs import Episode, evaluate
from gymverse_envs.cli.main import main
from gymverse_envs.rollout.episodes import as_lines
from gymverse_envs.serving.run_index import RunIndex
from gymverse_envs.serving.viewer import make_viewer
from tests.envrl_trl.conftest import build, tiny  # noqa: F401
from tests.envrl_trl.tiny import logged


def lines(*seeds):
    return as_lines(Episode(env_id="toy", seed=seed) for seed in seeds)


def seeds(index):
    assert index.catch_up(60)
    return [index.episode(row.file, row.offset)["seed"] for row in index.rows()]


def curves(index):
    index.catch_up(60)
    return {
        chart["title"]: {one["name"]: one["points"] for one in chart["series"]} for chart in index.summary()["charts"]
    }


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


def test_a_large_run_is_read_a_part_at_a_time(tmp_path):
    (tmp_path / "one.jsonl").write_text(lines(1, 2))
    index = RunIndex(tmp_path / "one.jsonl")
    assert [(index.catch_up(0), len(list(index.rows()))) for _ in range(3)] == [(False, 1), (False, 2), (True, 2)]


@pytest.mark.parametrize("bad", ["{", "[]", '{"steps": []}', json.dumps({**json.loads(lines(1)), "format": 2})])
def test_a_bad_line_is_named_and_the_rest_is_shown(tmp_path, bad):
    (tmp_path / "run.jsonl").write_text(f"{lines(1)}\n{bad}\n{lines(2)}", encoding="utf-8-sig", newline="\r\n")
    index = RunIndex(tmp_path)
    assert seeds(index) == [1, 2]
    assert index.summary()["problems"][0].startswith("Line 3 of run.jsonl")


def test_only_the_runs_files_can_be_read(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "other.jsonl").write_text(lines(1))
    api = make_viewer(RunIndex(tmp_path / "run"), None).test_client()
    assert api.get("/api/episode?file=../other.jsonl&offset=0").status_code == 404
    assert main(["view", str(tmp_path / "none")]) == 2


def test_the_curves_of_an_evaluation(tmp_path):
    report = evaluate("GymVerse/Mastermind-v0", "random", complexity=[1, 2], out=tmp_path)
    expected = [(level, score.success_rate) for (_, level), score in report.scores.items()]
    assert curves(RunIndex(tmp_path))["Success"] == {"GymVerse/Mastermind-v0": expected}


def test_the_curves_of_a_training_run(build, tmp_path):  # noqa: F811
    trainer = build(logging_steps=1, sp_coef=0.2)
    trainer.train()
    found = curves(RunIndex(tmp_path / "run"))
    assert found["Success"] == {"Walk": list(enumerate(logged(trainer, "success_rate")))}
    assert found["Loss of the dynamics heads"]["sp_loss"] == list(enumerate(logged(trainer, "dynamics/sp_loss")))
