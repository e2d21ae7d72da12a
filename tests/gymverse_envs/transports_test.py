"""An endpoint behaves alike, whichever client reaches it."""

import pytest

from gymverse_envs import UsageError
from gymverse_envs.agents.endpoint import ContextExceededError, Endpoint
from gymverse_envs.agents.transports import DirectTransport, OfficialTransport, transport_for
from tests.servers import KEY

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
