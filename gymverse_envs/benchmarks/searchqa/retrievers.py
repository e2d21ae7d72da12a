"""Two ways to find passages: BM25 over a file, and a server that speaks Search-R1's protocol."""

import json
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import urlopen

from gymverse_envs.benchmarks.files import Shared, Stamp, built_once, read_json_lines
from gymverse_envs.core.errors import UsageError, describe, require_extra
from gymverse_envs.core.redaction import redacted, request_for

_FORMAT = 1
_MOST_ANSWER_BYTES = 1 << 24


class Corpus(Shared):
    def __init__(self, file: Stamp) -> None:
        require_extra("searchqa", "The built-in retriever", "bm25s", "Stemmer")
        from tqdm import tqdm

        from gymverse_envs.benchmarks.text_index import TextIndex, write_index

        def build(folder: Path) -> None:
            passages = read_json_lines(file.path, _contents, 'an object with "contents" as text')
            shown = tqdm(passages, desc="Indexing the corpus", unit=" passages", delay=3, leave=False)
            if not write_index(folder, ((passage, passage) for passage in shown)):
                raise UsageError(f"{file.path} holds no passage.")

        self._index = TextIndex(built_once("corpus", _FORMAT, file, build))

    def retrieve(self, query: str, most: int) -> list[str]:
        return self._index.records(self._index.search(query, most))


@dataclass(frozen=True)
class Server:
    url: str
    timeout: float

    def __post_init__(self) -> None:
        if not isinstance(self.url, str) or not self.url.lower().startswith(("http://", "https://")):
            raise UsageError("retriever_url must start with http:// or https://, as in http://127.0.0.1:8000/retrieve.")

    def retrieve(self, query: str, most: int) -> list[str]:
        """Raises `ConnectionError`, so that the episode counts as an error and not as a defeat."""
        url = self.url if urlsplit(self.url).path.strip("/") else f"{self.url.rstrip('/')}/retrieve"
        body = json.dumps({"queries": [query], "topk": most, "return_scores": True}).encode()
        try:
            with urlopen(request_for(url, {"Content-Type": "application/json"}, body), timeout=self.timeout) as answer:
                hits = json.loads(answer.read(_MOST_ANSWER_BYTES))["result"][0]
            documents = (hit["document"] for hit in hits[:most])
            return [one if isinstance(one, str) else _contents(one) for one in documents]  # text, after reranking
        except (OSError, HTTPException) as error:
            raise ConnectionError(f"The retriever at {redacted(url)} did not answer. {describe(error):.200}") from None
        except (ValueError, LookupError, TypeError) as error:
            raise ConnectionError(
                f"{redacted(url)} does not answer as Search-R1's retriever does. {describe(error):.200}"
            ) from None


def _contents(passage: Any) -> str:
    if not isinstance(contents := passage["contents"], str):
        raise TypeError("The contents are no text.")
    return contents
