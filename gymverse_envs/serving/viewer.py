"""The routes behind `gymverse view`."""

import threading
from typing import Any

from flask import Flask, request

from gymverse_envs.serving.hosting import guarded_app
from gymverse_envs.serving.protocol import Refusal
from gymverse_envs.serving.run_index import RunIndex

_PAGE_SIZE = 50
_READING_SECONDS = 1.0


def make_viewer(index: RunIndex, token: str | None) -> Flask:
    app = guarded_app("viewer.html", token)
    lock = threading.Lock()

    @app.get("/api/run")
    def run() -> Any:
        """A large run is read over several calls, so that the page shows something at once."""
        with lock:
            is_read = index.catch_up(_READING_SECONDS)
            return {**index.summary(), "is_read": is_read}

    @app.get("/api/episodes")
    def episodes() -> Any:
        env, outcome = request.args.get("env"), request.args.get("outcome")
        start = _PAGE_SIZE * max(0, request.args.get("page", 0, type=int))
        with lock:
            rows = [row for row in index.rows() if row.env == (env or row.env) and outcome in (None, "", row.outcome)]
        shown = rows[::-1][start : start + _PAGE_SIZE]
        return {"total": len(rows), "start": start, "size": _PAGE_SIZE, "rows": [row._asdict() for row in shown]}

    @app.get("/api/episode")
    def episode() -> Any:
        with lock:
            found = index.episode(request.args.get("file", ""), request.args.get("offset", 0, type=int))
        if found is None:
            raise Refusal(404, "unknown_episode", "That episode is damaged, or no longer in its file.")
        return found

    return app
