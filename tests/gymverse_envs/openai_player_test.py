import json
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from gymverse_envs import UsageError, evaluate
from tests.toy_envs import Plain

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def endpoint(monkeypatch):
    """A server that answers with the statuses in `script`, then with "yes"."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-secret")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            server.before_answer()
            status = server.script.pop(0) if server.script else 200
            answer = {
                "choices": [{"message": {"role": "assistant", "content": "<action>yes</action>"}}],
                "usage": {"prompt_tokens": 11, "completion_tokens": 3},
            }
            body = json.dumps(
                answer if status == 200 else {"error": {"message": self.headers["Authorization"]}}
            ).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "retry-after-ms": "1"}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.script, server.requests, server.before_answer = [], [], lambda: None
    server.run = lambda **options: evaluate(
        Plain, "openai:m", base_url=f"http://127.0.0.1:{server.server_port}/v1", **options
    )
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.shutdown()
    server.server_close()


def test_rate_limits_and_server_errors_are_retried(endpoint):
    endpoint.script = [429, 500, 503]
    (episode,) = endpoint.run(episodes=1, temperature=0.3, max_tokens=9).episodes
    assert (episode.success, episode.steps[0].prompt_tokens, episode.steps[0].completion_tokens) == (True, 11, 3)
    assert [(request["temperature"], request["max_tokens"]) for request in endpoint.requests] == [(0.3, 9)] * 4


def test_a_failing_endpoint_is_an_error_not_a_defeat_and_a_second_run_mends_it(endpoint, tmp_path):
    endpoint.script = [500] * 5
    score = endpoint.run(episodes=3, concurrency=1, out=tmp_path).overall
    assert (score.errors, score.episodes, score.success_rate) == (1, 2, 1.0)
    stored = "".join(path.read_text() for path in tmp_path.iterdir())
    assert "The endpoint failed" in stored
    assert "secret" not in stored
    assert endpoint.run(episodes=3, out=tmp_path).overall.successes == 3
    assert len(endpoint.requests) == 5 + 2 + 1


@pytest.mark.parametrize(("status", "message"), [(401, "OPENAI_API_KEY"), (404, "model's name")])
def test_a_wrong_key_or_model_stops_the_run_at_once(endpoint, status, message):
    endpoint.script = [status]
    with pytest.raises(UsageError, match=message):
        endpoint.run(episodes=50, concurrency=1)
    assert len(endpoint.requests) == 1


def test_episodes_run_at_once(endpoint):
    endpoint.before_answer = threading.Barrier(4, timeout=30).wait
    assert endpoint.run(episodes=8, concurrency=4).overall.successes == 8


def test_a_real_server(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    options = f"serve {MODEL} --host 127.0.0.1 --port {port} --dtype float32 --device cpu".split()
    with (tmp_path / "log").open("w") as log, subprocess.Popen([program, *options], stdout=log, stderr=log) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, (tmp_path / "log").read_text()
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.5)
            report = evaluate(
                "GymVerse/Logic-v0",
                f"openai:{MODEL}",
                base_url=f"http://127.0.0.1:{port}/v1",
                episodes=2,
                max_turns=2,
                max_tokens=6,
                temperature=0,
            )
        finally:
            server.kill()
    assert report.overall.errors == 0, report.notes
    for episode in report.episodes:
        first, second = episode.steps
        assert first.response
        assert 0 < first.completion_tokens <= 6
        assert 100 < first.prompt_tokens < second.prompt_tokens
