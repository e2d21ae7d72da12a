"""A model behind any OpenAI-compatible endpoint."""

import json
import os
import re
from typing import Any
from urllib.parse import urlsplit

from gymverse_envs.agents.transports import transport_for
from gymverse_envs.core.errors import UsageError, require_extra
from gymverse_envs.core.redaction import HIDDEN, hidden, origin_of, redacted

NO_COMPLETION = "The endpoint's answer is not a chat completion. Check the base URL."
_OPENAI = "https://api.openai.com"
_OPENAIS_MODELS = re.compile(r"(^|\.)(openai|azure)\.com$")
_OPENAI_KEY = re.compile(r"^sk-(?:proj|svcacct|admin)-|T3BlbkFJ")
_WITHHELD = "OPENAI_API_KEY was not sent, since it is for another address. To send it here, set OPENAI_BASE_URL."
# Only OpenAI's own service has a code for it, so other servers' messages have to be read.
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|max(imum|_)model.len|maximum model length|(prompt|input) is too long"
    r"|too many (input )?tokens|exceeds the maximum number of tokens|`inputs` (tokens|must have less)",
    re.IGNORECASE,
)


class ContextExceededError(ConnectionError):
    """The request is longer than the model's context."""


class Endpoint:
    def __init__(self, base_url: str | None) -> None:
        require_extra("openai", "A model behind an endpoint", "openai")
        base_url = base_url or os.environ.get("OPENAI_BASE_URL")
        if base_url and urlsplit(base_url).scheme not in ("http", "https"):
            raise UsageError("The base URL must start with http:// or https://, as in http://127.0.0.1:8000/v1.")
        hidden(base_url)
        key = os.environ.get("OPENAI_API_KEY", "")
        self._withholds_key = bool(key) and _is_for_elsewhere(key, base_url or _OPENAI)
        if not (key or base_url):
            raise UsageError("Set OPENAI_API_KEY, or give the address of your own server with --base-url.")
        self._key = "" if self._withholds_key else key
        self._transport = transport_for(base_url, self._key or "none")
        # Reasoning models at OpenAI and Azure refuse max_tokens, and some other servers know only that name.
        is_openais = not base_url or _OPENAIS_MODELS.search(urlsplit(base_url).hostname or "")
        self.token_limit = "max_completion_tokens" if is_openais else "max_tokens"

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """Raises `UsageError` where no request can succeed, and `ConnectionError` where this one failed."""
        try:
            status, body = self._transport.post(request)
        except ConnectionError as error:
            raise ConnectionError(self._failure(str(error))) from None
        answer = _object_in(body)
        if status < 300:
            if not answer:
                raise ConnectionError(NO_COMPLETION)
            return answer
        if status in (401, 403):
            advice = _WITHHELD if self._withholds_key else "Check OPENAI_API_KEY."
            raise UsageError(f"The endpoint refused the key ({status}). {advice}")
        if status == 404:
            raise UsageError(
                f"The endpoint does not know this path or the model {request['model']} (404). "
                "Check the model's name, and that the base URL ends in /v1."
            )
        fault = answer.get("error", answer)
        cause = (fault.get("param"), fault.get("code")) if isinstance(fault, dict) else None
        if cause == ("max_tokens", "unsupported_parameter") and "max_tokens" in request:
            self.token_limit = "max_completion_tokens"  # it is a proxy for one of those
            return self.ask({self.token_limit if key == "max_tokens" else key: request[key] for key in request})
        said = f"Error code: {status} - {answer or body.decode(errors='replace')}"
        kind = ContextExceededError if status in (400, 413, 422) and _TOO_LONG.search(said) else ConnectionError
        raise kind(self._failure(said))

    def complete(self, request: dict[str, Any]) -> Any:
        """What `ask` gives, as the official client's object."""
        from openai.types.chat import ChatCompletion

        return ChatCompletion.construct(**self.ask(request))

    def close(self) -> None:
        self._transport.close()

    def _failure(self, said: str) -> str:
        return f"The endpoint failed. {redacted(said.replace(self._key, HIDDEN) if self._key else said)[:500]}"


def _object_in(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _is_for_elsewhere(key: str, url: str) -> bool:
    """A key belongs to the address that is set beside it. One that OpenAI has issued otherwise belongs to OpenAI."""
    home = os.environ.get("OPENAI_BASE_URL") or (_OPENAI if _OPENAI_KEY.search(key) else url)
    return origin_of(home) != origin_of(url)
