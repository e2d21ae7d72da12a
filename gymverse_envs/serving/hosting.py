"""What the server and the viewer share: who may ask, errors as JSON, the pages' files, and gunicorn."""

import ipaddress
import secrets
import socket
import sys
from contextlib import suppress
from urllib.parse import urlsplit

from flask import Flask, Response, request
from flask.typing import ResponseReturnValue
from gunicorn.app.base import BaseApplication
from werkzeug.exceptions import HTTPException

from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.redaction import hidden
from gymverse_envs.serving.protocol import MAX_BODY_BYTES, Refusal
from gymverse_envs.serving.stalls import THREADS, PatientWorker, allow_many_connections, received

_OPEN_TO_ALL = ("static", "page", "health", "document")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
}


def guarded_app(page_file: str, token: str | None) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.url_map.merge_slashes = False

    @app.get("/")
    def page() -> Response:
        return app.send_static_file(page_file)

    @app.before_request
    def admit() -> None:
        headers = request.headers
        host, origin = headers.get("Host", ""), headers.get("Origin")
        is_foreign = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and request.endpoint != "page"
        if is_foreign or (origin is not None and origin.partition("://")[2] != host):
            raise Refusal(403, "foreign_origin", "A page of another origin may not use this server.")
        if token is None:
            # Another site can point its own name at 127.0.0.1, and its pages then count as the same origin.
            if not _names_loopback(host):
                raise Refusal(403, "foreign_host", "Without a token, this server answers only to a loopback address.")
        elif request.endpoint not in _OPEN_TO_ALL:
            scheme, _, given = headers.get("Authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.strip().encode(), token.encode()):
                raise Refusal(401, "no_token", "The token is missing or wrong. Send `Authorization: Bearer TOKEN`.")

    @app.before_request
    def receive() -> None:
        request.get_data()
        received()

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.extend(_HEADERS)
        return response

    @app.errorhandler(Refusal)
    def refuse(refusal: Refusal) -> ResponseReturnValue:
        return refusal.body(), refusal.status, {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> ResponseReturnValue:
        message = f"A body may have at most {MAX_BODY_BYTES:,} bytes." if error.code == 413 else str(error.description)
        body = Refusal(error.code or 500, error.name.lower().replace(" ", "_"), message).body()
        return body, error.code or 500, [header for header in error.get_headers() if header[0] == "Allow"]

    return app


def listen(host: str, port: int, token: str | None) -> socket.socket:
    hidden(token, "token")
    if token is not None and not (token.isascii() and token.isprintable() and token.split() == [token]):
        raise UsageError("A token is one word of ASCII letters, digits and signs.")
    if token is None and not _is_loopback(host):
        raise UsageError(f"Beyond loopback, {host} needs a token. Set $GYMVERSE_TOKEN, or pass --token.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise UsageError(
            f"Port {port} of {host} cannot be used: {cause}. Choose another with --port or --host."
        ) from None


def run(app: Flask, listener: socket.socket, what: str) -> None:
    """One process, since it holds the episodes. Returns only by exiting."""
    host, port = listener.getsockname()[:2]
    settings = {
        "bind": f"fd://{listener.detach()}",
        "worker_class": PatientWorker,
        "threads": THREADS,
        "worker_connections": 8 * THREADS,
        "keepalive": 75,
        "timeout": 0,  # or a busy worker is replaced, and every episode with it
        "graceful_timeout": 1,
        "loglevel": "warning",
        "control_socket_disable": True,
    }

    class Application(BaseApplication):
        def load_config(self) -> None:
            for name, value in settings.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            return app

    allow_many_connections()
    address = f"[{host}]" if ":" in host else host
    print(f"{what} at http://{address}:{port}  (Ctrl-C stops it)", file=sys.stderr, flush=True)
    Application().run()


def _names_loopback(host_header: str) -> bool:
    with suppress(ValueError):
        return _is_loopback(urlsplit(f"//{host_header}").hostname or "")
    return False


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False
