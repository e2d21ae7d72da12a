"""Synthesis through an endpoint, and being killed on the way."""

import itertools
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.generated_envs.synthesis.scripted import code, concept, kind_of, policies, verdict
from tests.gymverse_verifiers.sandbox_test import still_running
from tests.servers import KEY, SMALL_MODEL

ANSWERS = {"concept": concept(), "code": code(), "cheat": policies(), "rubric": verdict()}


class Killed(BaseException):
    pass


@pytest.fixture
def start(endpoint):
    endpoint.answer = lambda messages: ANSWERS[kind_of(messages)]
    return ["--model", "writer", "--domain", "algo", "--base-url", endpoint.url]


def asked(endpoint):
    return [kind_of(request["messages"]) for request in endpoint.requests]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_errors_are_retried_then_reported_and_no_key_is_stored(run, endpoint, start):
    endpoint.script = [429, 500, 200, *[503] * 5]
    endpoint.answer = lambda messages: f"{ANSWERS[kind_of(messages)]} Your key is {KEY}."
    report = run(*start, status=1)
    assert (report["environments"][0]["status"], report["environments"][0]["repairs"]) == ("error", 0)
    stored = contents(run.out)
    assert run(*start, "--judge", "critic")["packed"] == 1
    assert asked(endpoint) == ["concept"] * 3 + ["code"] * 6 + ["cheat", "rubric"]
    assert endpoint.requests[-1]["model"] == "critic"
    assert KEY.encode() not in b"".join([*stored.values(), *contents(run.out).values()])


def test_a_wrong_key_stops_the_run_at_once(run, endpoint, start):
    endpoint.script = [401]
    run(*start, "--count", 20, status=2)
    assert ("OPENAI_API_KEY" in run.said, len(endpoint.requests)) == (True, 1)
    assert KEY.encode() not in b"".join(contents(run.out).values())


@pytest.mark.slow
def test_killed_in_any_write_a_run_resumes_to_the_same_pack(run, endpoint, start, monkeypatch, tmp_path):
    """Only a reply that had not yet reached the disk is asked for again."""
    run(*start)
    whole, replace = contents(run.out / "src"), Path.replace
    for fatal in itertools.count():
        writes, lost = itertools.count(), []

        def die(draft, target, writes=writes, fatal=fatal, lost=lost):
            if next(writes) < fatal:
                return replace(draft, target)
            lost += [target.name.partition("-")[0]] if target.parent.name == "replies" else []
            raise Killed

        run.out = tmp_path / str(fatal) / "my pack"
        endpoint.requests.clear()
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", die)
            try:
                run(*start)
                break
            except Killed:
                pass
        assert run(*start)["packed"] == 1
        assert sorted(asked(endpoint)) == sorted([*ANSWERS, *lost])
        assert contents(run.out / "src") == whole
    assert fatal > 15


@pytest.mark.slow
def test_a_real_kill_during_the_gate_leaves_no_process_and_loses_no_reply(run, endpoint, start):
    command = [sys.executable, "-m", "gymverse_envs", "synthesize", "--out", run.out, *start]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(family := psutil.Process(process.pid).children(recursive=True)) < 6:
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    assert not still_running(family)
    assert run(*start)["packed"] == 1
    assert asked(endpoint) == list(ANSWERS)


@pytest.mark.slow
def test_a_real_model_that_writes_junk_ends_in_a_yield_of_nothing_with_reasons(run, real_server):
    options = ["--model", SMALL_MODEL, "--base-url", real_server, "--max-tokens", 30, "--rounds", 1]
    report = run("--domain", "logic", *options)
    (entry,) = report["environments"]
    assert (report["packed"], report["replies"], entry["status"]) == (0, 2, "rejected")
    assert entry["reason"] in (run.out / "rejected/001.md").read_text()
    assert entry["reason"].startswith("The ")
    assert report["tokens"]["prompt"] > 2000
