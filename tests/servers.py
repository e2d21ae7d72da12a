"""Servers on 127.0.0.1: any handler's, ours, and two that are OpenAI-compatible, one scripted and one real."""

import json
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.pages import ROOT

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "sk-test-secret"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(handler):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def completion(text, finish_reason="stop"):
    """`text` may also be a whole message."""
    message = text if isinstance(text, dict) else {"content": text}
    return {
        "choices": [{"message": {"role": "assistant", **message}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 3},
    }


@pytest.fixture
def endpoint(monkeypatch):
    """Answers with the statuses in `script`, echoing the key, and then with `answer(messages)`."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(request)
            server.before_answer()
            status = server.script.pop(0) if server.script else 200
            error = {"error": {"message": self.headers["Authorization"]}}
            if len(request["messages"]) > server.most_messages:
                status, error = 400, {"error": {"message": "This model's maximum context length is 9 tokens."}}
            if server.refused in request:
                status, error = 400, {"error": {"param": server.refused, "code": "unsupported_parameter"}}
            body = json.dumps(
                completion(server.answer(request["messages"]), server.finish_reason) if status == 200 else error
            )
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "retry-after-ms": "1"}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    with serving(Handler) as server:
        server.script, server.requests, server.before_answer = [], [], lambda: None
        server.answer = lambda messages: "<action>yes</action>"
        server.most_messages, server.finish_reason, server.refused = 1000, "stop", ""
        server.url += "/v1"
        yield server


@pytest.fixture
def real_server(tmp_path):
    with transformers_serving(SMALL_MODEL, tmp_path) as url:
        yield url


@contextmanager
def transformers_serving(model, tmp_path):
    """The base URL at which `transformers serve` has the model."""
    port = free_port()
    program, log = Path(sys.executable).with_name("transformers"), tmp_path / "server.log"
    options = f"serve {model} --host 127.0.0.1 --port {port} --dtype float32 --device cpu".split()
    with log.open("w") as output, subprocess.Popen([program, *options], stdout=output, stderr=output) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, log.read_text()
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@contextmanager
def gymverse(*argv, port=0):
    """The address of `gymverse serve` or `gymverse view`, in a process of its own."""
    command = [sys.executable, "-m", "gymverse_envs", *map(str, argv), "--port", str(port)]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log, cwd=ROOT) as server:
        try:
            while not (address := re.search(r"(http://\S+) ", said := Path(log.name).read_text())):
                assert server.poll() is None, said
                time.sleep(0.05)
            yield address[1]
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def served():
    """The server as it is by default."""
    with gymverse("serve") as url:
        yield url
