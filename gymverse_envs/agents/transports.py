"""Two ways to post a chat request, each with retries: the official client, and a lighter one for your own server."""

import json
import os
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

_RETRIES, _LONGEST_WAIT = 4, 120.0
_PATH = "/chat/completions"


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
        self._url = base_url.rstrip("/") + _PATH
        retries = _Retry(
            total=_RETRIES,
            allowed_methods=None,
            status_forcelist={408, 409, 429, *range(500, 600)},
            backoff_factor=0.5,
            backoff_jitter=0.25,
            raise_on_status=False,
        )
        self._pools = urllib3.PoolManager(
            headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
            maxsize=1024,
            retries=retries,
            timeout=urllib3.Timeout(connect=5, read=600),
        )

    def post(self, request: dict[str, Any]) -> Answer:
        try:
            response = self._pools.urlopen("POST", self._url, body=json.dumps(request).encode())
        except urllib3.exceptions.HTTPError as error:
            raise ConnectionError(f"Connection error: {getattr(error, 'reason', None) or error}") from None
        return Answer(response.status, response.data)

    def close(self) -> None:
        self._pools.clear()


class _Retry(urllib3.Retry):
    def get_retry_after(self, response: urllib3.BaseHTTPResponse) -> float | None:
        for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
            with suppress(ValueError):
                if (seconds := float(response.headers.get(name, "")) * unit) > 0:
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
