"""Secrets go only where the user sent them, and are never stored or printed."""

import base64
import json
from http.server import BaseHTTPRequestHandler

import pytest

from gymverse_envs import RemoteEnv, UsageError, evaluate
from gymverse_envs.cli.main import main
from gymverse_envs.core import redaction
from gymverse_envs.core.redaction import HIDDEN, hidden
from tests.benchmark_data import SEARCHQA, own_arguments
from tests.envrl_trl.conftest import tiny  # noqa: F401
from tests.servers import serving
from tests.toy_envs import Leaky, Plain

SECRET = "Zq8-hunter2-Xv"


@pytest.fixture(autouse=True)
def nothing_known(monkeypatch):
    monkeypatch.setattr(redaction, "_known", set())


@pytest.fixture
def listener():
    """Refuses every request, and keeps the credentials that came with each."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            server.heard.append(self.headers["Authorization"])
            self.send_response(401)
            self.end_headers()
            self.wfile.write(json.dumps({"error": {"code": "no_token", "message": "No."}}).encode())

        do_POST = do_GET

    with serving(Handler) as server:
        server.heard = []
        yield server


def leaks(folder, capture):
    found = [path.name for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]
    return found + [line for line in "".join(capture.readouterr()).splitlines() if SECRET in line]


@pytest.mark.parametrize(
    "arguments",
    [
        {"api_key": SECRET},
        {"OpenAI-ApiKey": SECRET},
        {"db": {"password": SECRET}},
        {"headers": {"Authorization": f"Bearer {SECRET}"}},
        {"key": SECRET},
        {"dsn": f"postgres://me:{SECRET}@127.0.0.1/db"},
        {"urls": [f"http://127.0.0.1/search?q=1&access_token={SECRET}"]},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_an_evaluation_keeps_none(tmp_path, capsys, arguments):
    flags = [f"--env-arg={name}={json.dumps(value)}" for name, value in arguments.items()]
    for fails in ("false", "true"):
        command = ["eval", "tests.toy_envs:Leaky", "--agent=random", f"--env-arg=fails={fails}", *flags]
        assert main([*command, "--episodes=1", f"--out={tmp_path / fails}", "--json"]) == (fails == "true")
    assert main(["eval", "tests.toy_envs:Plain", *flags]) == 2
    assert leaks(tmp_path, capsys) == []
    assert HIDDEN in (tmp_path / "true/episodes.jsonl").read_text()


def test_other_arguments_stay_as_they_are():
    arguments = {"max_tokens": 5, "key": "abc", "secret": 7, "eos_token": "</s>", "mail": "a@b.c", "monkey": "x" * 20}
    assert hidden(arguments) == arguments


def test_a_new_key_does_not_stop_a_resume(tmp_path):
    for key in (SECRET, SECRET[::-1]):
        report = evaluate(Leaky, "random", episodes=1, env_args={"api_key": key}, out=tmp_path)
    assert report.setup["reused"] == 1


def test_training_keeps_none(tiny, tmp_path, capsys):  # noqa: F811
    entry = json.dumps({"id": "tests.toy_envs:Leaky", "kwargs": {"api_key": SECRET}})
    options = (
        "--num_rollouts 1 --episodes_per_rollout 2 --num_generations 2 --max_completion_length 2 --eval_episodes 1"
    )
    given = ["--model", tiny, "--envs", entry, "--output_dir", str(tmp_path), "--hub_token", SECRET]
    assert main(["train", *given, "--vllm_server_base_url", f"http://me:{SECRET}@127.0.0.1", *options.split()]) == 0
    assert (tmp_path / "checkpoint-1/training_args.bin").exists()
    assert leaks(tmp_path, capsys) == []


def test_a_verdict_keeps_none(capsys):
    arguments = [f"--env-arg=password={SECRET}", "--env-arg=fails=true", "--seeds=1", "--json"]
    assert main(["verify", "tests.toy_envs:Leaky", *arguments]) == 1
    said = capsys.readouterr().out
    assert (HIDDEN in said, SECRET in said) == (True, False)


def test_the_servers_token_goes_only_to_the_address_that_is_set_beside_it(listener, monkeypatch):
    monkeypatch.setenv("GYMVERSE_TOKEN", SECRET)
    for home in ("", "http://127.0.0.1:1", f"{listener.url}/"):
        monkeypatch.setenv("GYMVERSE_URL", home)
        with pytest.raises(UsageError, match=": No"):
            RemoteEnv(listener.url, "x")
    assert listener.heard == [None, None, f"Bearer {SECRET}"]


@pytest.mark.parametrize(
    ("key", "home", "is_sent"),
    [
        ("mine", "", True),
        ("sk-proj-123", "", False),
        ("sk-proj-123", "here", True),
        ("mine", "http://127.0.0.1:1", False),
    ],
)
def test_an_endpoints_key_goes_only_where_it_belongs(listener, monkeypatch, key, home, is_sent):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    monkeypatch.setenv("OPENAI_BASE_URL", listener.url if home == "here" else home)
    with pytest.raises(UsageError, match="Check OPENAI_API_KEY" if is_sent else "was not sent"):
        evaluate(Plain, "openai:m", base_url=listener.url, episodes=1)
    assert (key in listener.heard[0]) == is_sent


def test_a_password_in_an_address_is_sent_there_and_shown_nowhere(listener, tmp_path, capsys):
    url = listener.url.replace("//", f"//me:{SECRET}@")
    questions = own_arguments(SEARCHQA, tmp_path)["questions"]
    search = [SEARCHQA, f"--env-arg=questions={questions}", f"--env-arg=retriever_url={url}", "--episodes=1"]
    assert main(["eval", *search, f"--out={tmp_path / 'search'}"]) == 1
    assert main(["eval", f"{url}/GymVerse/Logic-v0"]) == 2
    assert main(["data", "alfworld", f"--mirror={url}", f"--out={tmp_path / 'data'}"]) == 2
    assert listener.heard == [f"Basic {base64.b64encode(f'me:{SECRET}'.encode()).decode()}"] * 3
    assert leaks(tmp_path, capsys) == []
