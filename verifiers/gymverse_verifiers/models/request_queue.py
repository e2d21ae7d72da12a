"""Where requests to a model go. A request has an id, and one that has been answered is never sent again."""

import hashlib
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from gymverse_envs import UsageError
from gymverse_envs.agents import Endpoint
from gymverse_envs.core import read_record, without_known, write_record, write_whole
from gymverse_envs.rollout import Messages
from gymverse_verifiers.models import batch
from gymverse_verifiers.models.replies import ModelReply
from gymverse_verifiers.verdicts import excerpt

Ask = Callable[[str, Messages], ModelReply]

REQUESTS_FILE = "requests.jsonl"

_FORMAT = 1
_ID = re.compile(r"[a-z0-9-]{1,64}")


def _request_files(folder: Path) -> list[Path]:
    """There are two models at most: one that writes, and a judge."""
    return [folder / REQUESTS_FILE, folder / "requests-2.jsonl"]


class Waiting(Exception):
    """The request is for the Batch file, and has no reply yet."""


class RequestQueue:
    """Stores its requests and replies in `folder`, if there is one. With `batch`, it reaches no endpoint.

    Once the stored replies have cost `token_budget` tokens, it asks nothing new.
    """

    def __init__(
        self,
        folder: Path | None,
        *,
        batch: bool,
        base_url: str | None = None,
        max_tokens: int | None = None,
        token_budget: int | None = None,
    ) -> None:
        if batch and base_url:
            raise UsageError("Batch files need no base URL. Leave one of the two out.")
        self.folder = folder
        self.open_requests: dict[str, dict[str, Any]] = {}
        self._endpoint = None if batch else Endpoint(base_url)
        limit = self._endpoint.token_limit if self._endpoint else "max_completion_tokens"
        self._options = {limit: max_tokens} if max_tokens else {}
        self._token_budget = token_budget
        self._refusal: UsageError | None = None
        self._lock = threading.Lock()

    def ask(self, model: str, request_id: str, messages: Messages) -> ModelReply:
        """Raises `Waiting`, or what `Endpoint.complete` does."""
        if self.folder and self._file("replies", request_id).exists():
            return ModelReply(**read_record(self._file("replies", request_id), _FORMAT))
        if self._token_budget is not None and (spent := sum(self.tokens().values())) >= self._token_budget:
            raise ConnectionError(f"The budget of {self._token_budget:,} tokens is spent: replies have cost {spent:,}.")
        body: dict[str, Any] = {"model": model.removeprefix("openai:"), "messages": messages, **self._options}
        self._store("requests", request_id, body)
        if self._endpoint is None:
            self.open_requests[request_id] = body
            raise Waiting
        if self._refusal:
            raise self._refusal
        try:
            answer = self._endpoint.complete(body)
            reply = ModelReply.from_completion(answer.to_dict(warnings=False))
        except UsageError as refusal:
            self._refusal = refusal
            raise
        except (ValueError, AttributeError):
            raise ConnectionError("The endpoint's answer is not a chat completion. Check the base URL.") from None
        reply = replace(reply, text=without_known(reply.text), model=body["model"])
        self._store("replies", request_id, asdict(reply))
        return reply

    def judge(self, model: str) -> Ask:
        """The ids carry the model, so that one judge's stored replies do not stand for another's."""
        mark = hashlib.sha256(model.encode(errors="replace")).hexdigest()[:6]
        return lambda request_id, messages: self.ask(model, f"{request_id}-{mark}", messages)

    def replies(self) -> Iterator[ModelReply]:
        assert self.folder is not None
        files = (file for file in self.folder.glob("replies/*.json") if self._file("requests", file.stem).exists())
        return (ModelReply(**read_record(file, _FORMAT)) for file in files)

    def tokens(self) -> dict[str, int]:
        replies = list(self.replies())
        return {
            "prompt": sum(reply.prompt_tokens for reply in replies),
            "completion": sum(reply.completion_tokens for reply in replies),
        }

    def take_replies(self, files: Iterable[Path]) -> list[str]:
        """Store the first good reply to each request. Return what was wrong with other lines."""
        problems, known = [], 0
        for file in files:
            for number, request_id, reply in batch.read_replies(file):
                if request_id and not (_ID.fullmatch(request_id) and self._file("requests", request_id).exists()):
                    problems.append(
                        f"{file}, line {number} answers {excerpt(request_id, 64)}, which was not asked here."
                    )
                    continue
                known += isinstance(reply, ModelReply) or "is an error" in reply
                if request_id and self._file("replies", request_id).exists() and isinstance(reply, ModelReply):
                    continue
                if isinstance(reply, str):
                    problems.append(f"{file}, line {number} {reply}.")
                else:
                    asked = read_record(self._file("requests", request_id), _FORMAT)["model"]
                    self._store("replies", request_id, asdict(replace(reply, model=reply.model or asked)))
        if not known:
            raise UsageError(
                f"No line answers a request made here. {problems[0] if problems else 'There are no lines.'}"
            )
        return problems

    def require_room(self, folder: Path) -> None:
        """A file of requests is ours if each of its lines is one that was stored here."""
        for file in filter(Path.exists, _request_files(folder)):
            lines = [(request_id, found) for _, request_id, found in batch.read_replies(file)]
            ours = (
                found == batch.IS_A_REQUEST and _ID.fullmatch(one) and self._file("requests", one).exists()
                for one, found in lines
            )
            if not (lines and all(ours)):
                raise UsageError(f"{file} was not written by this command, and would be replaced. Move it elsewhere.")

    def write_requests(self, folder: Path) -> list[Path]:
        """The requests that are still open, in a file for each model, since a Batch job takes only one."""
        self.require_room(folder)
        by_model = defaultdict(list)
        for request_id, body in sorted(self.open_requests.items()):
            by_model[body["model"]].append(batch.request_line(request_id, body))
        for file, lines in zip_longest(_request_files(folder), by_model.values()):
            write_whole(file, "".join(lines)) if lines else file.unlink(missing_ok=True)
        return _request_files(folder)[: len(by_model)]

    def _file(self, kind: str, request_id: str) -> Path:
        assert self.folder is not None
        return self.folder / kind / f"{request_id}.json"

    def _store(self, kind: str, request_id: str, record: dict[str, Any]) -> None:
        if self.folder:
            with self._lock:
                write_record(self._file(kind, request_id), _FORMAT, record)
