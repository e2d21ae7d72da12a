"""The whole gate, as its users call it."""

import json
from pathlib import Path

import pytest

from gymverse_envs import UsageError
from gymverse_envs.cli.main import main
from gymverse_verifiers import assert_verified, verify
from tests.gymverse_verifiers import faulty_games as games
from tests.gymverse_verifiers import faulty_tasks as tasks

GAMES = games.__file__


def with_status(verdict, status):
    return {check.name for check in verdict.checks if check.status == status}


def test_a_sound_task_passes_and_what_cannot_run_is_skipped():
    verdict = verify(tasks.Sound)
    lacking = {"unit_tests", "kept_shortcuts", "upper_levels", "cheating_model", "rubric"}
    assert (verdict.passed, with_status(verdict, "skipped")) == (True, lacking)
    assert {check.stage for check in verdict.checks} == {"execution", "solvability", "shortcuts", "levels", "rubric"}


def test_a_game_that_is_not_ours_gets_the_black_box_checks_and_with_a_solver_one_more():
    alone, solved = verify(games.Sound), verify(f"{GAMES}:Sound", solver=f"{GAMES}:Halver", first_seed=500)
    black_box = {"repeatability", "global_generators", "junk", "flags", "after_the_end", "farming", "blind_players"}
    black_box |= {"shallow_learner"}
    assert (alone.passed, with_status(alone, "passed")) == (True, {"loading", "errors", *black_box})
    assert (solved.passed, with_status(solved, "passed")) == (True, {"loading", "errors", "solver", *black_box})


@pytest.mark.parametrize("game", [games.RejectsItsOwnSampler, games.HidesItsAnswerCommand])
def test_blind_players_that_never_gave_an_answer_prove_nothing(game):
    verdict = verify(game, seeds=5)
    assert (verdict.passed, with_status(verdict, "inconclusive")) == (False, {"blind_players"})
    assert str(verdict).startswith(f"{game.__name__}: INCONCLUSIVE")


def test_the_command_prints_json_for_each_argument_and_fails_if_one_does(capsys):
    envs = [f"{GAMES}:PaysForWinningAgain", f"{games.__name__}:Sound"]
    assert main(["verify", *envs, "--json"]) == 1
    faulty, sound = json.loads(capsys.readouterr().out)
    assert [(one["env"], one["passed"]) for one in (faulty, sound)] == list(zip(envs, (False, True), strict=True))
    (failure,) = [check for check in faulty["checks"] if check["status"] == "failed"]
    assert failure["name"] == "after_the_end"
    assert f"To reproduce: seed {failure['reproduction']['seed']}, actions [" in failure["detail"]


@pytest.mark.slow
def test_a_mixture_is_verified_member_by_member(monkeypatch):
    two = ["GymVerse/KnightsKnaves-v0", "GymVerse/HornProof-v0"]
    monkeypatch.setattr("gymverse_envs.core.registry.list_envs", lambda *scope: two)
    verdict = verify("GymVerse/Logic-v0", seeds=1)
    members = [check.detail.partition(": ")[0] for check in verdict.checks if check.name == "solver"]
    assert verdict.passed, verdict
    assert members == two


def test_the_pytest_helper_names_only_what_failed():
    with pytest.raises(AssertionError, match="global_generators") as raised:
        assert_verified(tasks.SeedsTheGlobalGenerator, seeds=2)
    assert "junk" not in str(raised.value)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("def Env(:", "SyntaxError"),
        ("while True: pass", "hung: no answer in 6 s (at env.py, line 1"),
        ("raise SystemExit(0)", "tried to exit"),
        ("import os; os.abort()", "ended its process early"),
        ("def Env(size): pass", "size"),
        ("def Env(): return 3", "reset"),
    ],
)
def test_code_that_does_not_load_is_one_failed_check(tmp_path, code, reason):
    (tmp_path / "env.py").write_text(f"{code}  # Env")
    verdict = verify(f"{tmp_path}/env.py:Env", timeout=1)
    (failure,) = verdict.failures
    assert (failure.name, with_status(verdict, "passed")) == ("loading", set())
    assert reason in failure.detail


def test_a_hang_ends_the_run_and_nothing_unchecked_is_passed():
    verdict = verify(tasks.HangsAtLevelSeven, timeout=1, seeds=2)
    assert "level 7" in verdict.failures[0].detail
    assert with_status(verdict, "passed") == {"loading"}


@pytest.mark.parametrize(
    ("tests", "status", "detail"),
    [
        ("def test_sum(): assert 1 + 1 == 3", "failed", "env_test.py, line 1"),
        ("import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n): assert n == 1", "failed", "test_n[2]"),
        ("from gymverse_verifiers import *\ndef test_gate(): assert_verified('env.py:Sound')", "passed", "1 unit"),
    ],
)
def test_the_unit_tests_beside_it_run(tmp_path, tests, status, detail):
    (tmp_path / "env.py").write_text(Path(GAMES).read_text())
    (tmp_path / "env_test.py").write_text(tests)
    (check,) = [check for check in verify(f"{tmp_path}/env.py:Sound", seeds=1).checks if check.name == "unit_tests"]
    assert check.status == status
    assert detail in check.detail


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["GymVerse/Mastermnd-v0"], "GymVerse/Mastermind-v0"),
        (["missing.py:Env"], "no file missing.py"),
        ([GAMES], "Name what to make"),
        ([f"{GAMES}:Sond"], "Sound"),
        ([f"{GAMES}:Sound", "--solver", "missing.py:make"], "no file missing.py"),
        ([f"{GAMES}:Sound", "--seeds", "0"], "seeds"),
        ([f"{GAMES}:Sound", "--seeds", "99999999"], "seeds"),
        ([f"{GAMES}:Sound", "--timeout", "nan"], "timeout"),
        ([f"{GAMES}:Sound", "--batch", "folder"], "--judge"),
    ],
)
def test_a_mistake_on_the_command_line_is_one_line(capsys, argv, message):
    assert main(["verify", *argv]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_an_object_in_place_of_its_factory_is_refused():
    with pytest.raises(UsageError, match="makes a new one"):
        verify(games.Sound())
