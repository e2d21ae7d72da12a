"""Two ways to post a chat request, each with retries: the official client, and a lighter one for your own server."""

import json
import os
import random
import time
from contextlib import suppress
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

_RETRIES, _LONGEST_WAIT = 4, 120.0
_CONNECT_SECONDS, _READ_SECONDS = 5, 600
_WORTH_RETRYING = {408, 409, 429, *range(500, 600)}
_PATH = "/chat/completions"
_jitter = random.SystemRandom()  # an environment may rely on the shared generator


class Answer(NamedTuple):
    status: int
    body: bytes


class OfficialTransport:
    def __init__(self, base_url: str | None, key: str) -> None:
        import openai

        self._client = openai.OpenAI(base_url=base_url, api_key=key, max_retries=_RETRIES)

    def post(self, request: dict[str, Any]) -> Answer:
        import openai

        try:
            return Answer(200, self._client.post(_PATH, body=request, cast_to=bytes))
        except openai.APIStatusError as error:
            return Answer(error.status_code, error.response.content)
        except openai.APIError as error:
            raise ConnectionError(error.message) from None

    def close(self) -> None:
        self._client.close()


class DirectTransport:
    """The official client's work on a request is more than one core can do for hundreds of episodes at once."""

    def __init__(self, base_url: str, key: str) -> None:
        self._base_url, self._key, url = base_url, key, urlsplit(base_url)
        self._host, self._path = url.netloc, url.path.rstrip("/") + _PATH
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._idle: list[HTTPConnection] = []

    def post(self, request: dict[str, Any]) -> Answer:
        body, retries = json.dumps(request).encode(), 0
        while True:
            try:
                response, answer = self._exchange(body)
            except (OSError, HTTPException, ValueError) as error:
                if retries == _RETRIES:
                    raise ConnectionError(f"Connection error: {error}") from None
                response = None
            else:
                if 300 <= answer.status < 400:
                    return self._follower.post(request)
                if answer.status not in _WORTH_RETRYING or retries == _RETRIES:
                    return answer
            time.sleep(_asked_wait(response) or 0.5 * 2**retries * _jitter.uniform(0.75, 1))
            retries += 1

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if "_follower" in vars(self):
            self._follower.close()

    @cached_property
    def _follower(self) -> OfficialTransport:
        """Follows redirects, and knows when the key may go along."""
        return OfficialTransport(self._base_url, self._key)

    def _exchange(self, body: bytes) -> tuple[HTTPResponse, Answer]:
        with suppress(IndexError, ConnectionError):  # none is idle, or the server has closed it in the meantime
            return self._exchange_on(self._idle.pop(), body)
        connection = HTTPConnection(self._host, timeout=_CONNECT_SECONDS)
        connection.connect()
        connection.sock.settimeout(_READ_SECONDS)
        return self._exchange_on(connection, body)

    def _exchange_on(self, connection: HTTPConnection, body: bytes) -> tuple[HTTPResponse, Answer]:
        try:
            connection.request("POST", self._path, body, self._headers)
            response = connection.getresponse()
            answer = Answer(response.status, response.read())
        except BaseException:
            connection.close()
            raise
        if connection.sock is not None:
            self._idle.append(connection)
        return response, answer


def _asked_wait(response: HTTPResponse | None) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            if response is not None and (seconds := float(response.getheader(name, "")) * unit) > 0:
                return min(seconds, _LONGEST_WAIT)
    return None


def transport_for(base_url: str | None, key: str) -> OfficialTransport | DirectTransport:
    """Certificates, proxies, passwords in the address and its own OPENAI_ variables are left to the official client."""
    url = urlsplit(base_url or "")
    is_plain = url.scheme == "http" and url.hostname and not (url.query or "@" in url.netloc)
    is_proxied = is_plain and getproxies().keys() & {"http", "all"} and not proxy_bypass(url.netloc)
    settings = {name for name in os.environ if name.startswith("OPENAI_")} - {"OPENAI_API_KEY", "OPENAI_BASE_URL"}
    if base_url and is_plain and not (is_proxied or settings):
        return DirectTransport(base_url, key)
    return OfficialTransport(base_url, key)
