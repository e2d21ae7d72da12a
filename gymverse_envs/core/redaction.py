"""Keep keys, tokens and passwords out of all that is stored or printed."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

if TYPE_CHECKING:
    from urllib.request import Request

HIDDEN = "<hidden>"

_SECRET_NAME = re.compile(
    r"(?:^|_)(?:(?:api|access|secret|private|auth|license|subscription)_?keys?|(?:api|access|auth)?token|password"
    r"|passwd|pwd|passphrase|credentials?|authorization|bearer|cookies?|jwt|(?:client|api|app)_?secret)$"
)
_MAYBE_SECRET_NAME = re.compile(r"(?:^|_)(?:key|secret|auth|pass|sig|signature)$")
_TOKEN_OF_TEXT = re.compile(r"(?:^|_)(?:bos|eos|pad|unk|sep|mask|stop|start|end)_token$")
_SECRET_VALUE = re.compile(r"\b(?:sk-|hf_|gh[pousr]_|xox[abps]-|AKIA|AIza)[\w-]{16,}|(?<=\bBearer )[\w.~+/=-]{8,}")
_USER_INFO = re.compile(r"(?<=://)(?!<hidden>@)[^/\s]{1,500}(?=@)")
_PARAMETER = re.compile(r"([?&;])([\w-]{1,40})=([^&;#\s'\"]+)")
_VARIABLES = ("OPENAI_API_KEY", "GYMVERSE_TOKEN", "HF_TOKEN")
_LEAST_LENGTH = 8
"""A shorter value, such as the key "EMPTY" that local servers take, may be an ordinary word of a text."""

_known: set[str] = set()


def hidden(value: Any, name: str = "") -> Any:
    """A copy of plain data without its secrets. They are remembered, and so hidden wherever they are echoed."""
    if isinstance(value, Mapping):
        return {
            _without_addresses(key) if isinstance(key, str) else key: hidden(item, name if _hides(name) else str(key))
            for key, item in value.items()
        }
    if type(value) in (list, tuple):
        return type(value)(hidden(item, name) for item in value)
    if isinstance(value, str):
        if value and _hides(name, value):
            _known.update({value, value.removeprefix("Bearer ")} - {HIDDEN})
            return HIDDEN
        return _without_addresses(value)
    return HIDDEN if type(value) is int and _hides(name) else value


def redacted(message: str) -> str:
    """A message without the secrets that are known, or that can be told by their form."""
    return without_known(_without_addresses(message), least=_LEAST_LENGTH - 2)


def without_known(text: str, least: int = _LEAST_LENGTH) -> str:
    """For an episode's or a model's text, in which nothing else may change."""
    for secret in sorted({*_known, *(os.environ.get(name, "") for name in _VARIABLES)}, key=len, reverse=True):
        if len(secret) >= least:
            text = text.replace(secret, HIDDEN)
    return text


def split_credentials(url: str) -> tuple[str, dict[str, str]]:
    """An address without its user and password, and the header that carries those."""
    hidden(url)
    parts = urlsplit(url)
    user_info, _, host = parts.netloc.rpartition("@")
    if not user_info:
        return url, {}
    _known.add(
        encoded := b64encode(f"{unquote(parts.username or '')}:{unquote(parts.password or '')}".encode()).decode()
    )
    return parts._replace(netloc=host).geturl(), {"Authorization": f"Basic {encoded}"}


def request_for(url: str, headers: dict[str, str], body: bytes | None = None) -> "Request":
    """Its address may hold a password, which then does not follow a redirection."""
    from urllib.request import Request

    url, credentials = split_credentials(url)
    request = Request(url, body, headers)
    for name, value in credentials.items():
        request.add_unredirected_header(name, value)
    return request


def origin_of(url: str) -> str:
    """The scheme, host and port, which say whether two addresses lead to the same server."""
    parts = urlsplit(url.strip().lower())
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def _hides(name: str, value: str = "") -> bool:
    """A game may well have an argument called key or secret, so there a short value stays."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).lower()
    if _SECRET_NAME.search(words):
        return not _TOKEN_OF_TEXT.search(words)
    return len(value) >= _LEAST_LENGTH and bool(_MAYBE_SECRET_NAME.search(words))


def _without_addresses(text: str) -> str:
    def hide(found: re.Match[str]) -> str:
        secret = found[0].partition(":")[2] or found[0]
        _known.update((secret, unquote(secret)))
        return HIDDEN

    text = _SECRET_VALUE.sub(hide, _USER_INFO.sub(hide, text))
    if "://" not in text:
        return text
    return _PARAMETER.sub(lambda found: f"{found[1]}{found[2]}={hidden(found[3], found[2])}", text)
