"""The routes behind `gymverse view`."""

import json
import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from flask import Flask, request
from flask.typing import ResponseReturnValue

from gymverse_envs.serving.episode_file import Key, outcome_of
from gymverse_envs.serving.hosting import guarded_app
from gymverse_envs.serving.protocol import Refusal
from gymverse_envs.serving.run_index import RunIndex
from gymverse_envs.serving.run_listing import Filters, Search, page_of, shown_row

_READING_SECONDS = 1.0
_KEPT_SEARCHES = 8


def make_viewer(runs: Mapping[str, RunIndex], token: str | None) -> Flask:
    """A large run is read and searched over several requests, so that the page shows something at once."""
    app = guarded_app("viewer.html", token)
    lock, search_for = threading.Lock(), lru_cache(_KEPT_SEARCHES)(Search)

    def chosen_run() -> RunIndex:
        name = request.args.get("run") or next(iter(runs))
        if name not in runs:
            raise Refusal(404, "unknown_run", f"This viewer has no run {name[:100]!r}. It has {', '.join(runs)}.")
        return runs[name]

    @app.get("/api/runs")
    def summaries() -> ResponseReturnValue:
        with lock:
            for index in runs.values():
                index.catch_up(_READING_SECONDS / len(runs))
            return _for_browser(
                [{"name": name, **run.summary(request.args.get("env", ""))} for name, run in runs.items()]
            )

    @app.get("/api/episodes")
    def episodes() -> ResponseReturnValue:
        index, phrase = chosen_run(), request.args.get("search", "").strip()
        filters = Filters(*(request.args.get(name, "") for name in Filters._fields))
        with lock:
            is_read = index.catch_up(_READING_SECONDS / 10)
            rows, is_all = search_for(phrase).rows(index.files, _READING_SECONDS) if phrase else (index.rows(), True)
        return _for_browser(page_of(filters.of(rows), request.args.get("from", ""), is_read and is_all))

    @app.get("/api/episode")
    def episode() -> ResponseReturnValue:
        index, key = chosen_run(), Key.read(request.args.get("episode", ""))
        with lock:
            index.catch_up(_READING_SECONDS / 10)
            found = key and index.episode(key)
        if not found:
            raise Refusal(
                404, "unknown_episode", "That episode is not in the run. It may have been deleted or replaced."
            )
        row, whole = found
        shown = {"seed": str(whole.seed), "outcome": outcome_of(whole), "row": row and shown_row(row)}
        return _for_browser(whole.to_dict() | shown)

    @app.get("/api/pool")
    def pool() -> ResponseReturnValue:
        pages = (request.args.get(name, type=int) for name in ("envs_page", "rounds_page"))
        with lock:
            return _for_browser(chosen_run().story.shown(request.args.get("env", ""), *pages))

    return app


def _for_browser(value: object) -> Any:
    """JSON has no NaN or infinity, so those become text."""
    return json.loads(json.dumps(value), parse_constant=str)
