"""An endpoint behaves alike, whichever client reaches it."""

from http.server import BaseHTTPRequestHandler

import pytest

from gymverse_envs import UsageError
from gymverse_envs.agents.endpoint import ContextExceededError, Endpoint
from gymverse_envs.agents.transports import DirectTransport, OfficialTransport, transport_for
from tests.servers import KEY, free_port, serving

REQUEST = {"model": "m", "messages": [{"role": "user", "content": "é"}], "top_k": 3}


@pytest.mark.parametrize("is_official", [False, True])
def test_retries_and_refusals(endpoint, monkeypatch, is_official):
    if is_official:
        monkeypatch.setenv("OPENAI_ORG_ID", "mine")
    client = Endpoint(endpoint.url)
    assert isinstance(client._transport, OfficialTransport if is_official else DirectTransport)
    endpoint.script = [429, 408, 500, 503]
    assert client.ask(REQUEST)["choices"][0]["message"]["content"] == "<action>yes</action>"
    assert endpoint.requests == [REQUEST] * 5
    for script, kind in (([500] * 5, ConnectionError), ([400], ConnectionError), ([401], UsageError)):
        endpoint.script = list(script)
        with pytest.raises(kind, match=str(script[0])) as failure:
            client.ask(REQUEST)
        assert (endpoint.script, KEY in str(failure.value)) == ([], False)
    endpoint.most_messages = 0
    with pytest.raises(ContextExceededError):
        client.ask(REQUEST)
    client.close()


@pytest.mark.parametrize(
    ("url", "proxy"),
    [
        ("https://127.0.0.1/v1", ""),
        ("http://me:word@127.0.0.1/v1", ""),
        ("http://127.0.0.1/v1?version=2", ""),
        ("http://127.0.0.1/v1", "http://127.0.0.1:1"),
    ],
)
def test_all_but_plain_http_is_left_to_the_official_client(url, proxy, monkeypatch):
    monkeypatch.setenv("http_proxy", proxy)
    monkeypatch.setenv("no_proxy", "")
    assert isinstance(transport_for(url, "none"), OfficialTransport)


def test_the_direct_client_outlives_closed_connections_and_follows_a_redirect(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(307 if self.path.startswith("/old") else 200)
            self.send_header("Location", "/v1/chat/completions")
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")
            self.close_connection = True  # without saying so

    waits = []
    with serving(Handler) as server:
        transport = DirectTransport(f"{server.url}/v1", "none")
        monkeypatch.setattr("time.sleep", waits.append)
        assert ([transport.post(REQUEST) for _ in range(3)], waits) == ([(200, b"{}")] * 3, [])
        assert DirectTransport(f"{server.url}/old", "none").post(REQUEST) == (200, b"{}")


def test_a_server_that_is_down_is_tried_again_four_times(monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    with pytest.raises(ConnectionError, match="The endpoint failed"):
        Endpoint(f"http://127.0.0.1:{free_port()}/v1").ask(REQUEST)
    assert (len(waits), waits) == (4, sorted(waits))
