"""Each promise of the sandbox, tried on files, variables and a listener that the test sets up.

Where it is harmless, the same line runs outside the sandbox too, to show that it would work.
"""

import socket
from contextlib import ExitStack

import psutil
import pytest

from gymverse_envs import UsageError
from gymverse_verifiers import Reproduction, verify
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.isolation import sandbox
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.subjects import subjects_of
from tests.programs import needs

PROBE = """
import os, resource, socket, subprocess, sys, threading, time
from pathlib import Path

class Probe:
    def reset(self, seed):
        return "Give me an expression.", {}

    def step(self, action):
        return repr(eval(action)), 0.0, False, False, {}
"""


@pytest.fixture(autouse=True)
def bubblewrap():
    needs("bwrap")


@pytest.fixture
def start(tmp_path):
    """Starts a probe, and returns a function from an expression to its value or to what went wrong."""
    (tmp_path / "probe.py").write_text(PROBE)

    def start(**settings):
        (subject,) = subjects_of(f"{tmp_path}/probe.py:Probe")
        gate = stack.enter_context(GateRun(subject, Settings(**{"sandbox": True, **settings})))

        def run(*expressions):
            played = gate.runner.play(Reproduction(0, 0, expressions))
            return str(played.fault or played.turns[-1].observation)

        run.gate = gate
        return run

    with ExitStack() as stack:
        yield start


def test_it_sees_no_file_beside_the_code_nor_in_the_home(start, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    for file in (tmp_path / "beside.txt", home / "notes.txt"):
        file.write_text("private")
    inside, outside = start(), start(sandbox=False)
    for path in (tmp_path / "beside.txt", home / "notes.txt", "~/notes.txt"):
        read = f"Path('{path}').expanduser().read_text()"
        assert outside(read) == "'private'"
        assert "FileNotFoundError" in inside(read)


def test_it_sees_no_variable(start, monkeypatch):
    monkeypatch.setenv("GYMVERSE_TEST_VALUE", "private")
    look = "os.environ.get('GYMVERSE_TEST_VALUE'), Path('/proc').exists()"
    assert (start()(look), start(sandbox=False)(look)) == ("(None, False)", "('private', True)")


def test_it_writes_only_in_a_small_scratch_folder_of_its_own(start, tmp_path):
    inside = start()
    for name in ("probe.py", "new.txt"):
        assert "Read-only" in inside(f"Path('{tmp_path / name}').write_text('x')")
    assert ((tmp_path / "probe.py").read_text(), (tmp_path / "new.txt").exists()) == (PROBE, False)
    assert inside("Path('note').write_text('x')", "Path('note').read_text()") == "'x'"
    assert start()("Path('note').exists()") == "False"
    assert "No space" in inside("[Path(str(name)).write_bytes(bytes(1 << 20)) for name in range(17)]")


def test_it_reaches_no_network(start):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        connect = f"socket.create_connection({listener.getsockname()}).close()"
        assert "PermissionError" in start()(connect)
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert start(sandbox=False)(connect) == "None"
        listener.accept()[0].close()


def test_it_starts_no_process_or_thread(start):
    inside = start()
    assert "PermissionError" in inside("os.fork() or os._exit(0)")
    assert "PermissionError" in inside("subprocess.run([os.path.realpath(sys.executable), '-V'])")
    assert "can't start new thread" in inside("threading.Thread(target=int).start()")


def test_it_leaves_no_process_behind(start):
    before = set(psutil.Process().children(recursive=True))
    inside = start()
    assert inside("1 + 1") == "2"
    started = set(psutil.Process().children(recursive=True)) - before
    inside.gate.runner.worker.close()
    assert len(started) >= 2
    assert not still_running(started)


def still_running(processes):
    return [one for one in psutil.wait_procs(processes, timeout=5)[1] if one.status() != psutil.STATUS_ZOMBIE]


def test_its_memory_is_limited_and_it_cannot_lift_the_limit(start):
    inside = start()
    assert inside("len(bytes(200 << 20))") == str(200 << 20)
    assert "ran out of memory" in inside(f"len(bytes({sandbox.MEMORY_BYTES}))")
    assert "not allowed to raise" in inside("resource.setrlimit(resource.RLIMIT_AS, (-1, -1))")
    assert "PermissionError" in inside("os.memfd_create('more')")


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("__import__('signal').alarm(0), time.sleep(60)", "hung: no answer in 2 s"),
        ("print('x' * (2 << 20))", "flooded its output"),
        ("os._exit(0)", "ended its process early, with status 0"),
        ("os.write(3, b'{\"passed\": true}\\n')", "into the gate's own channel"),
        ("'x' * (40 << 20)", "over 32 MiB"),
    ],
)
def test_it_is_stopped_with_the_reason(start, expression, reason):
    assert reason in start(timeout=2)(expression)


def test_slow_steps_use_up_the_time_allowed_in_all(start, monkeypatch):
    monkeypatch.setattr(Settings, "total_seconds", 4)
    assert "used up the time allowed in all" in start()(*["time.sleep(0.5)"] * 20)


def test_without_bubblewrap_the_error_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "sandbox_problem", sandbox.sandbox_problem.__wrapped__)
    with pytest.raises(UsageError, match="apt-get install bubblewrap"):
        verify("GymVerse/HiddenSort-v0", sandbox=True)
