"""A model behind any OpenAI-compatible endpoint. The official client does the retrying."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from gymverse_envs.core.errors import UsageError, require_extra
from gymverse_envs.core.redaction import HIDDEN, hidden, origin_of, redacted

_RETRIES = 4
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
        import openai

        base_url = base_url or os.environ.get("OPENAI_BASE_URL")
        if base_url and urlsplit(base_url).scheme not in ("http", "https"):
            raise UsageError("The base URL must start with http:// or https://, as in http://127.0.0.1:8000/v1.")
        hidden(base_url)
        key = os.environ.get("OPENAI_API_KEY", "")
        self._withholds_key = bool(key) and _is_for_elsewhere(key, base_url or _OPENAI)
        if not (key or base_url):
            raise UsageError("Set OPENAI_API_KEY, or give the address of your own server with --base-url.")
        self._key = "" if self._withholds_key else key
        self._client = openai.OpenAI(base_url=base_url, api_key=self._key or "none", max_retries=_RETRIES)
        # Reasoning models at OpenAI and Azure refuse max_tokens, and some other servers know only that name.
        is_openais = not base_url or _OPENAIS_MODELS.search(urlsplit(base_url).hostname or "")
        self.token_limit = "max_completion_tokens" if is_openais else "max_tokens"

    def complete(self, request: dict[str, Any]) -> Any:
        """Raises `UsageError` where no request can succeed, and `ConnectionError` where this one failed."""
        import openai

        try:
            return self._client.chat.completions.create(**request)
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            advice = _WITHHELD if self._withholds_key else "Check OPENAI_API_KEY."
            raise UsageError(f"The endpoint refused the key ({error.status_code}). {advice}") from None
        except openai.NotFoundError:
            raise UsageError(
                f"The endpoint does not know this path or the model {request['model']} (404). "
                "Check the model's name, and that the base URL ends in /v1."
            ) from None
        except openai.APIError as error:
            if error.param == "max_tokens" and error.code == "unsupported_parameter" and "max_tokens" in request:
                self.token_limit = "max_completion_tokens"  # it is a proxy for one of those
                return self.complete(
                    {self.token_limit if key == "max_tokens" else key: request[key] for key in request}
                )
            too_long = getattr(error, "status_code", 0) in (400, 413, 422) and _TOO_LONG.search(error.message)
            kind = ContextExceededError if too_long else ConnectionError
            said = error.message.replace(self._key, HIDDEN) if self._key else error.message
            raise kind(f"The endpoint failed. {redacted(said)[:500]}") from None

    def close(self) -> None:
        self._client.close()


def _is_for_elsewhere(key: str, url: str) -> bool:
    """A key belongs to the address that is set beside it. One that OpenAI has issued otherwise belongs to OpenAI."""
    home = os.environ.get("OPENAI_BASE_URL") or (_OPENAI if _OPENAI_KEY.search(key) else url)
    return origin_of(home) != origin_of(url)
