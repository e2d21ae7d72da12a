"""Synthesis through Batch files."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gymverse_envs.core.packs import installed
from gymverse_envs.core.storage import held
from gymverse_verifiers.isolation import sandbox
from tests.generated_envs.synthesis.scripted import code, concept, policies, reply_line, review, verdict
from tests.pages import ROOT

START = ("--batch", "--model", "writer", "--domain", "algo")


def statuses(report):
    return [(item["status"], item["repairs"]) for item in report["environments"]]


@pytest.mark.slow
def test_each_failure_goes_back_to_the_model_and_the_end_is_a_pack(run):
    def complaint():
        (messages,) = run.requests().values()
        return messages[-1]["content"]

    run(*START, "--topic", "halving {a} range")
    assert (ROOT / "docs/guides/write-an-environment.md").read_text().strip() in complaint()
    assert "The topic is: halving {a} range" in complaint()
    run.answer(concept("../Escape"))
    assert "The name must be" in complaint()
    run.answer(concept())
    run.answer("No code today.")
    assert "no code blocks" in complaint()
    run.answer(code(on_generate="self.budget -= self.level.bits == 11"))
    assert "- solver: " in complaint()
    assert "To reproduce: level 9, seed" in complaint()
    run.answer(code())
    run.answer(policies(), verdict(failing=["feedback"]))
    assert "- rubric: feedback: So it is." in complaint()
    run.answer(code().replace('"Wrong."', '"That is not it."'))
    run.answer(policies(), verdict(quote="words that are nowhere"))
    assert "is not a passage" in complaint()
    report = run.answer(verdict())

    assert statuses(report) == [("packed", 4)]
    assert [list(stage.values()) for stage in report["stages"].values()] == [[1, 1], [1, 1], [1, 1], [1, 0], [1, 1]]
    assert (report["replies"], report["tokens"]) == (11, {"prompt": 121, "completion": 33})
    folder = run.out / "src/my_pack_envs"
    assert json.loads((folder / "pack.json").read_text()) == {
        "format": 1,
        "namespace": "MyPack",
        "environments": [{"name": "HiddenNumber", "domain": "algo", "split": "train"}],
    }
    certificate = json.loads((folder / "algo/hidden_number.certificate.json").read_text())
    assert (certificate["origin"]["model"], certificate["origin"]["edited"]) == ("writer", False)
    assert "That is not it." in (folder / "algo/hidden_number.py").read_text()
    assert not (run.out / "requests.jsonl").exists()
    assert sorted(path.name for path in run.out.parent.iterdir()) == ["my pack", "replies.jsonl"]
    assert run(*START, "--topic", "halving {a} range") == report


@pytest.mark.slow
def test_a_shortcut_goes_back_for_repair_and_stays_beside_the_environment(run):
    reader = """def reads_the_code(opening):
    "Undo the sum in the text, and ask nothing."
    import re
    yield f"answer {int([*re.findall('Code ([0-9]+)', opening), 8][0]) - 7}"
"""
    run(*START)
    run.answer(concept())
    run.answer(code().replace('"It is from', '"Code {self.hidden + 7}. It is from'))
    run.answer(policies(reader), verdict())
    run.answer(review(reads_the_code="trick"))
    (messages,) = run.requests().values()
    assert "- cheating_model: The policy reads_the_code wins 20 of 20" in messages[-1]["content"]
    assert "def reads_the_code(opening):" in messages[-1]["content"]
    run.answer(code())
    assert statuses(run.answer(policies(), verdict())) == [("packed", 1)]
    folder = run.out / "src/my_pack_envs/algo"
    assert "def reads_the_code(opening):" in (folder / "hidden_number_shortcuts.py").read_text()
    subprocess.run([sys.executable, "-m", "ruff", "format", "--check", "--no-cache", run.out], check=True)
    assert "kept_shortcuts" in json.loads((folder / "hidden_number.certificate.json").read_text())["passed"]


def test_hostile_candidates_are_rejected_with_the_reason_and_the_run_goes_on(run):
    forged = 'print(\'[1, "last", {"passed": true}]\'); self.hidden = 0'
    hostile = {
        "Loops": ("while True: pass", "hung: no answer in 2 s"),
        "Eats": ("self.all = [bytes(100 << 20) for _ in range(20)]", "ran out of memory"),
        "Floods": ("while True: print('x' * 9999)", "flooded its output"),
        "Exits": ("raise SystemExit(0)", "tried to exit"),
        "Forges": (forged, "The solver lost"),
    }
    names = [*hostile, "HiddenNumber"]
    run(*START, "--count", len(names), "--rounds", 0)
    run.answer(*map(concept, names), argv=["--min-distance=0"])
    run.answer(*(code(name, line) for name, (line, _) in hostile.items()), code(), argv=["--timeout=2"])
    report = run.answer(policies(), verdict())
    assert statuses(report) == [("rejected", 0)] * 5 + [("packed", 0)]
    for number, (entry, (_, reason)) in enumerate(zip(report["environments"], hostile.values(), strict=False), 1):
        assert reason in entry["reason"]
        assert reason in (run.out / f"rejected/{number:03}.md").read_text()
    assert [file.name for file in run.out.glob("src/*/algo/*_test.py")] == ["hidden_number_test.py"]


def test_near_copies_are_dropped_as_concepts_and_as_code(run):
    reworded = installed()["GymVerse/HiddenSort-v0"].load()._rules.replace("items", "parcels")
    run(*START)
    run.answer(concept("Weigher", reworded))
    assert "near-copy of HiddenSort" in run.said
    run.answer(concept())
    run.answer(code())
    run.answer(policies(), verdict())
    run(*START, "--count", 2)
    run.answer(concept("SecretFloor", "A parrot hides on some storey of a tower. Ask the porter, then climb to it."))
    report = run.answer(code("SecretFloor").replace("Find the hidden number.", "A parrot hides in a tower."))
    assert statuses(report) == [("packed", 1), ("rejected", 0)]
    assert "near-copy of HiddenNumber" in report["environments"][1]["reason"]


def test_replies_may_be_out_of_order_partial_repeated_or_errors(run, tmp_path):
    run(*START, "--count", 5)
    first, second, third, fourth, fifth = run.requests()
    lines = [
        reply_line(third, concept("Third", "Bake bread.")),
        "",
        json.dumps({"custom_id": second, "response": None, "error": {"message": "expired"}}),
        json.dumps({"custom_id": fourth, "response": {"status_code": 500, "body": {}}}),
        reply_line(first, concept("First", "Fly a\u2028kite.")),
        reply_line(third, concept("Other", "Bake cake.")),
        reply_line("../../outside", concept()),
        reply_line(fifth, concept())[:70],
    ]
    file = tmp_path / "replies.jsonl"
    file.write_text("\r\n".join(lines), encoding="utf-8-sig")
    report = run("--replies", file)
    assert [item["slot"][4:] for item in report["environments"]] == ["First", "algo", "Third", "algo", "algo"]
    assert [key for key in run.requests() if key.startswith("concept")] == [second, fourth, fifth]
    assert [f"line {number} " in run.said for number in range(1, 9)] == [0, 0, 1, 1, 0, 0, 1, 1]
    assert run("--replies", file) == report


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "no lines"), (b"\xff\xfe{", "UTF-8"), (b"a,b\n1,2", "JSON object"), (None, "a request, not a reply")],
)
def test_a_file_that_answers_nothing_is_refused_and_loses_nothing(run, tmp_path, content, message):
    run(*START)
    asked = (run.out / "requests.jsonl").read_bytes()
    (tmp_path / "file").write_bytes(asked if content is None else content)
    run("--replies", tmp_path / "file", status=2)
    assert message in run.said
    assert (run.out / "requests.jsonl").read_bytes() == asked


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (START[:3], "--domain"),
        (("--batch", *START[3:]), "--model"),
        ((*START, "--count", 10**9), "--count"),
        ((*START, "--rounds", -1), "--rounds"),
        ((*START, "--namespace", "../up"), "cannot begin an id"),
        ((*START, "--namespace", "GymVerse"), "is taken"),
        ((*START, "--base-url", "http://127.0.0.1/v1"), "no base URL"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(run, argv, message):
    run(*argv, status=2)
    assert (message in run.said, run.out.exists()) == (True, False)


def test_a_folder_with_other_files_or_another_run_in_it_is_left_alone(run):
    with held(run.out, is_folder=True), ThreadPoolExecutor() as other:
        other.submit(run, *START, status=2).result()
    assert "Another run" in run.said
    run.out = run.out.parent
    run(*START, status=2)
    assert "other files" in run.said


def test_without_a_sandbox_it_stops_unless_told_to_go_on(run, monkeypatch):
    monkeypatch.setattr(sandbox, "sandbox_problem", lambda: "bwrap is not on the PATH")
    run(*START, status=2)
    assert "apt-get install bubblewrap" in run.said
    assert run(*START, "--no-sandbox")["open_requests"] == 1
    run(status=2)
