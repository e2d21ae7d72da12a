"""The files under studies/, and their results."""

import json

import pytest

from envrl_trl.config.command_line import make_parser
from envrl_trl.study.design import read_design
from envrl_trl.study.jobs import plan_jobs
from envrl_trl.study.results import points
from gymverse_envs import evaluate
from gymverse_envs.cli.main import main
from tests.benchmark_data import write_kitchen
from tests.pages import ROOT

FILES = sorted(ROOT.glob("studies/*.yaml"))
AT_THE_PAPERS_SCALE = [*FILES, *sorted(ROOT.glob("studies/paper/*.yaml"))]


@pytest.fixture
def checkout_with_games(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("GYMVERSE_CACHE", str(tmp_path))
    for split in ("train", "valid_seen", "valid_unseen"):
        write_kitchen(tmp_path / "alfworld", split=split)


@pytest.mark.slow
@pytest.mark.usefixtures("checkout_with_games")
def test_every_arm_runs_at_the_papers_scale(tiny, tmp_path, capsys):
    """Only the model, the data, the sizes, vLLM and the eight GPUs are replaced."""
    sizes = {
        "model": tiny,
        "use_vllm": False,
        "num_rollouts": 1,
        "episodes_per_rollout": 8,
        "max_turns": 1,
        "max_completion_length": 2,
        "eval_episodes": 1,
        "eval_on_start": False,
    }
    for file in AT_THE_PAPERS_SCALE:
        smaller = {"extends": str(file), "seeds": [1], "scales": {"paper": {"launch": None, "options": sizes}}}
        (tmp_path / file.name).write_text(json.dumps(smaller))
    files = [str(tmp_path / file.name) for file in AT_THE_PAPERS_SCALE]
    assert main(["study", *files, "--scale=paper", f"--runs={tmp_path}/runs", "--jobs=2", "--json"]) == 0
    for result in json.loads(capsys.readouterr().out):
        runs = {arm["origin"][0]["run"] for arm in result["arms"].values()}
        assert len(runs) == len(result["arms"]), "two arms are the same"
        for name, arm in result["arms"].items():
            assert len(arm["training_curve"][0]) == (name != "warm_start")


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
@pytest.mark.usefixtures("checkout_with_games")
def test_the_published_results_are_those_of_the_file(file):
    _, actions = make_parser()
    design, result = (
        read_design(str(file), actions),
        json.loads((file.parent / f"results/{file.stem}.json").read_text()),
    )
    assert (result["seeds"], list(result["arms"])) == (design.seeds, list(design.arms))
    assert len({arm["episodes"] for arm in result["arms"].values()} - {0}) == 1
    for name, (job, *_) in plan_jobs(design, "small", {}, ROOT / "runs", actions).items():
        settings = result["arms"][name]["settings"]
        for kind, options in (("arm", job.options), ("start", job.base.options)):
            assert settings[kind] | ({"warm_start_mistakes": 0} if kind == "start" else {}) == options


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_the_manual_reports_every_arm(file):
    page = (ROOT / "docs/results/studies.md").read_text()
    for name, arm in json.loads((file.parent / f"results/{file.stem}.json").read_text())["arms"].items():
        assert f"| `{name}` | {points(arm['summary']['success'])} |" in page


def test_the_studies_of_the_mixture_share_their_unchanged_arm(tmp_path):
    _, actions = make_parser()
    unchanged = {"mixture": "default", "advantage": "perpo", "feedback": "informative", "correctness": "sound"}
    folders = set()
    for study, arm in unchanged.items():
        design = read_design(str(ROOT / f"studies/{study}.yaml"), actions)
        folders.add(plan_jobs(design, "small", {}, tmp_path, actions)[arm][0].folder)
    assert len(folders) == 1


def test_the_planted_faults_pay_for_nonsense():
    def rewards(fault):
        entry = {"id": f"envrl_trl.study.faulty:{fault}", "kwargs": {"id": "GymVerse/Mastermind-v0"}}
        report = evaluate([entry], lambda messages: "nonsense", episodes=20)
        return {tuple(step.reward for step in episode.steps) for episode in report.episodes}

    assert rewards("RandomVerdict") == {(0,) * 8, (0,) * 7 + (1,)}
    assert rewards("PaysForRefusals") == {(0.2,) * 8}
