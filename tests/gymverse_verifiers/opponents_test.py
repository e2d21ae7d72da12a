"""The shallow learner, the model that cheats, the shortcuts that are kept, and the levels above 10."""

import textwrap
from functools import cache
from pathlib import Path

import pytest

from gymverse_envs import Levels, Outcome, Task, TaskEnv, command
from gymverse_verifiers import certificates
from gymverse_verifiers.checks import opponents, upper
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.models.replies import ModelReply, Unreadable
from gymverse_verifiers.opponents import cheating
from gymverse_verifiers.opponents.policies import Attempt, Policy, policies_in, try_policies, with_kept
from gymverse_verifiers.opponents.rates import Rate
from gymverse_verifiers.sample import sample_of
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.stages import Findings
from gymverse_verifiers.subjects import subjects_of
from gymverse_verifiers.verdicts import Failure, Inconclusive
from tests.generated_envs.synthesis.scripted import kind_of, policies, review, verdict
from tests.gymverse_verifiers import faulty_tasks as tasks
from tests.gymverse_verifiers.cheap.horn_proof import HornProof
from tests.gymverse_verifiers.cheap.job_shop import JobShop
from tests.gymverse_verifiers.cheap.knapsack import Knapsack
from tests.gymverse_verifiers.checks_test import finding, replay
from tests.gymverse_verifiers.faulty_tasks import solve  # noqa: F401
from tests.programs import needs

# Model-written, from the gate's request for the first revision of Knapsack.
DISTRUST = '''
def distrust_the_favourite(opening):
    """The best load by tags always loses, so ban its dearest item and repack. Appraises nothing."""
    import re
    cap = int(re.findall(r"Capacity: (\\d+)", opening)[0])
    R = [(int(t), int(w), n) for n, w, t in re.findall(r"(\\w+): weight (\\d+), tag (\\d+)", opening)]
    for _ in range(2):
        best = {0: (0, [])}
        for t, w, n in R:
            for u, (s, load) in list(best.items()):
                if u + w <= cap and s + t > best.get(u + w, (0,))[0]:
                    best[u + w] = s + t, load + [(t, w, n)]
        load = max(best.values())[1]
        R.remove(max(load))
    yield "pack " + " ".join(n for _, _, n in load)
'''
HALVING = """
low, high = 1, int(opening.partition("from 1 to ")[2].partition(".")[0])
for _ in range({questions}):
    if low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if "Yes" in (yield f"above {{middle}}") else (low, middle)
yield f"answer {{low}}"
"""


def function(body, name="policy"):
    return f'def {name}(opening):\n    """Its idea."""\n{textwrap.indent(body.strip(), "    ")}\n'


@cache
def sample(env):
    return sample_of(*subjects_of(env), Settings())


def attack(env, *replies):
    """The check, and the last message of each request."""
    needs("bwrap")
    coming, asked = iter(replies), []

    def ask(request_id, messages):
        asked.append(messages[-1]["content"])
        return ModelReply(next(coming), model="rogue")

    return cheating.attack(*subjects_of(env), Settings(), sample(env), ask), asked


class MarksTheDoor(Task):
    """Open the door that hides the prize. You may knock on any, and open only one."""

    levels = Levels(doors=(8, 17), turns=(20, 20))

    def generate(self, rng):
        self.doors = [f"d{number}" for number in rng.sample(range(100), self.level.doors)]
        self.ages = dict(zip(self.doors, rng.sample(range(900), 17), strict=False))
        self.prize = max(self.doors, key=self.ages.get)

    def goal(self):
        return "\n".join(f"{door}: age {age}" for door, age in self.ages.items())

    @command("open {door}", door="doors")
    def open_door(self, door: str):
        """Open a door."""
        return Outcome.won("The prize.") if door == self.prize else Outcome.lost("Nothing.")


@pytest.mark.parametrize("kind", [HornProof, JobShop])
def test_the_learner_finds_what_blind_players_miss(kind):
    failure = finding("shallow_learner", kind, seeds=5)
    assert "A learner that sees only surface features wins" in str(failure)
    assert replay(kind, failure.reproduction)[-1][4]["success"]


def test_the_learner_needs_no_solver_and_names_the_mark():
    with GateRun(*subjects_of(lambda **options: TaskEnv(MarksTheDoor, **options)), Settings(seeds=40)) as gate:
        gate.load()
        gate.play_at_random()
        with pytest.raises(Failure, match="as word 1 of open it prefers what is the greatest number"):
            opponents.shallow_learner(gate)


def test_a_trick_that_the_model_writes_fails_the_environment_by_its_measured_wins():
    check, asked = attack(Knapsack, policies(DISTRUST), review(distrust_the_favourite="trick"))
    assert (check.status, "class Knapsack(Task)" in asked[0]) == ("failed", True)
    assert replay(Knapsack, check.reproduction)[-1][4]["success"]
    assert [policy.name for policy in cheating.found_shortcuts(check)] == ["distrust_the_favourite"]


@pytest.mark.parametrize(
    ("questions", "kind", "kept"),
    [(20, "skill", []), (20, "naive", ["naive_policy"]), (5, "naive", []), (5, "trick", ["policy"])],
)
def test_the_skill_may_win_every_level_and_a_naive_method_only_the_lower_ones(questions, kind, kept):
    check, _ = attack(tasks.Sound, policies(function(HALVING.format(questions=questions))), review(policy=kind))
    assert [policy.name for policy in cheating.found_shortcuts(check)] == kept
    assert (check.status, check.figures["policies"][0]["rates"]["1"]) == ("failed" if kept else "passed", 1)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("while True:\n    try:\n        pass\n    except BaseException:\n        yield 'x'", "hung"),
        ("yield str(1 / 0)", "ZeroDivisionError"),
        ("yield 3", "type int"),
        ("yield 'gibberish'", "no move that was accepted"),
        ("from tests.gymverse_verifiers.faulty_tasks import solve\nyield from solve(opening)", "imports tests"),
        ("import random\nyield random._os.getcwd()", "uses _os"),
        ("import json\nyield json.codecs.open('hidden.py').read()", "reached beyond the observations"),
    ],
    ids=range(7),
)
def test_a_policy_that_cannot_play_is_a_failed_attempt_and_no_verdict(body, problem):
    check, asked = attack(tasks.Sound, policies(function(body)), policies())
    assert (check.status, problem in asked[1]) == ("passed", True)


@pytest.mark.parametrize(("level", "is_held"), [(0, True), (9, False), (10, True)])
def test_a_naive_method_is_held_to_its_limit_where_there_are_no_levels_too(level, is_held):
    attempt = Attempt(Policy("naive_policy", "", ""), [Rate(level, 0.4, 20, 20, None)])
    assert (attempt.excess is not None) == is_held


def test_one_that_hangs_does_not_stop_the_others():
    stuck, solver = function("while True:\n    pass\nyield ''", "stuck"), function(HALVING.format(questions=20))
    check, _ = attack(tasks.Sound, policies(stuck, solver), review(policy="skill"))
    assert [bool(policy["rates"]) for policy in check.figures["policies"]] == [False, True]


def test_a_model_whose_policies_never_play_proves_nothing():
    check, _ = attack(tasks.Sound, *[policies(function("yield 'gibberish'"))] * 3)
    assert check.status == "inconclusive"


def test_a_long_policy_is_refused_and_imports_above_a_function_move_into_it():
    with pytest.raises(Unreadable, match="over 20 lines"):
        cheating.read_policies(ModelReply(policies(function("yield 'x'\n" * 21))))
    (policy,) = cheating.read_policies(ModelReply(policies("import re, math", function("yield re.escape('a')"))))
    exec(policy.code, namespace := {})
    assert list(namespace["policy"]("")) == ["a"]


def test_a_policy_remembers_nothing_of_earlier_episodes():
    code = "seen = []\n" + function("seen.append(1)\nassert len(seen) == 1\nyield 'answer 1'")
    with GateRun(*subjects_of(tasks.Sound), Settings()) as gate:
        gate.load()
        (attempt,) = try_policies(gate, policies_in(code), thorough=False)
    assert (attempt.has_played, attempt.problem) == (True, "")


def test_a_policy_is_kept_once_and_under_a_free_name():
    first, second = (Policy("policy", "", function(f"yield '{word}'").strip()) for word in "ab")
    kept = with_kept(with_kept("", [first]), [first, second])
    assert [policy.name for policy in policies_in(kept)] == ["policy", "policy_2"]


@pytest.fixture
def knapsack(tmp_path):
    (file := tmp_path / "knapsack.py").write_text(Path(__file__).with_name("cheap").joinpath(file.name).read_text())
    return subjects_of(f"{file}:Knapsack")[0]


def test_certify_keeps_the_shortcut_and_the_gate_then_needs_no_model(knapsack, tmp_path, monkeypatch):
    needs("bwrap")
    monkeypatch.setattr(certificates, "find", lambda subject, settings, **_: Findings([], sample_of(subject, settings)))
    replies = {"cheat": policies(DISTRUST), "review": review(distrust_the_favourite="trick")}
    replies["rubric"] = verdict("Pack the load with")
    _, written = certificates.certify(knapsack, Settings(), lambda _, messages: ModelReply(replies[kind_of(messages)]))
    assert written is None
    with GateRun(knapsack, Settings()) as gate:
        gate.load()
        with pytest.raises(Failure, match="The policy distrust_the_favourite wins"):
            opponents.kept_shortcuts(gate)


def test_a_kept_shortcut_that_no_longer_plays_is_not_a_pass(knapsack, tmp_path):
    (tmp_path / "knapsack_shortcuts.py").write_text(DISTRUST.replace("Capacity", "Room"))
    with GateRun(knapsack, Settings()) as gate:
        gate.load()
        with pytest.raises(Inconclusive, match=r"IndexError.*up to date"):
            opponents.kept_shortcuts(gate)


class Tall(tasks.Sound):
    """Find the hidden number. You may answer only once."""

    levels = tasks.Sound.levels.up_to(20, bits=32, turns=35)


class ShortOfTurnsAtTheTop(Tall):
    levels = tasks.Sound.levels.up_to(20, bits=32)


class OnlyLongerAtTheTop(Tall):
    levels = Levels(bits=(3, 12), padding=(0, 0), turns=(6, 15)).up_to(20, padding=10)


class TooLongAtTheTop(Tall):
    def goal(self):
        return super().goal() + " 7" * 16_000 * (self.level.bits == 32)


def upper_levels(kind, monkeypatch, thorough):
    monkeypatch.setattr(GateRun, "is_thorough", thorough)
    with GateRun(*subjects_of(kind), Settings(strict=True, seeds=3)) as gate:
        gate.load()
        gate.play_solver()
        return upper.upper_levels(gate)[1]


@pytest.mark.parametrize(("thorough", "levels"), [(False, ["20"]), (True, ["14", "17", "20"])])
def test_the_quick_pass_plays_the_top_and_a_certificate_three_levels(monkeypatch, thorough, levels):
    assert list(upper_levels(Tall, monkeypatch, thorough)["mean_turns"]) == levels


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (ShortOfTurnsAtTheTop, "The solver had not won"),
        (OnlyLongerAtTheTop, "Level 20 asks no more than level 10"),
        (TooLongAtTheTop, "may have 32,000"),
    ],
)
def test_a_fault_above_level_ten(monkeypatch, kind, message):
    with pytest.raises(Failure, match=message):
        upper_levels(kind, monkeypatch, thorough=True)
