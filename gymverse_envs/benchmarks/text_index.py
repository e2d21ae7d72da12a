"""Records on disk, ranked by BM25 as Lucene's English analyser and Anserini's settings would.

The scores are mapped from files, and the words and records lie in SQLite. So opening an index takes the same time at
any size, and processes share its memory.
"""

import json
import re
import sqlite3
import threading
from array import array
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import Stemmer
from bm25s.tokenization import Tokenized

from gymverse_envs.core.errors import UsageError, describe

_DATABASE = "records.sqlite"
_K1, _B = 0.9, 0.4
STOP_WORDS = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these they this "
    "to was will with".split()
)
# Unicode's word boundaries: some marks join two letters and some join two digits, and an ideograph is a word.
_IDEOGRAPH = "\u3040-\u309f\u3400-\u9fff"
_RUN = rf"[^\W{_IDEOGRAPH}]+"
_WORD = re.compile(rf"{_RUN}(?:(?:(?<=[^\W\d])[.:'](?=[^\W\d])|(?<=\d)[.,;'](?=\d)){_RUN})*|[{_IDEOGRAPH}]")


def words_of(text: str) -> list[str]:
    words = (word.removesuffix("'s") for word in _WORD.findall(text.lower().replace("\u2019", "'")))
    return [word for word in words if word not in STOP_WORDS]


def write_index(folder: Path, entries: Iterable[tuple[str, Any]]) -> int:
    """Each entry is a text to search and the record that it stands for. Returns their number."""
    stem = Stemmer.Stemmer("porter").stemWord
    terms = {"": 0}
    term_of_word: dict[str, int] = {}
    documents = []
    with closing(sqlite3.connect(folder / _DATABASE)) as database, database:
        database.execute("CREATE TABLE records (number INTEGER PRIMARY KEY, record TEXT)")
        database.execute("CREATE TABLE terms (term TEXT PRIMARY KEY, number INTEGER) WITHOUT ROWID")
        for number, (text, record) in enumerate(entries):
            database.execute("INSERT INTO records VALUES (?, ?)", (number, json.dumps(record)))
            words = words_of(text)
            for word in words:
                if word not in term_of_word:
                    term_of_word[word] = terms.setdefault(_stemmed(word, stem), len(terms))
            documents.append(array("i", [term_of_word[word] for word in words] or [0]))
        database.executemany("INSERT INTO terms VALUES (?, ?)", sorted(terms.items()))
    if documents:
        ranker = bm25s.BM25(k1=_K1, b=_B, method="lucene")
        ranker.index(Tokenized(documents, terms), create_empty_token=False, show_progress=False)
        ranker.vocab_dict = {}
        ranker.save(folder, show_progress=False)
    return len(documents)


class TextIndex:
    def __init__(self, folder: Path) -> None:
        try:
            self._ranker = bm25s.BM25.load(folder, mmap=True, load_vocab=False, show_progress=False)
            address = f"{(folder / _DATABASE).as_uri()}?immutable=1"
            self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
            self._database.execute("SELECT 1 FROM records, terms LIMIT 1")
        except (OSError, ValueError, EOFError, sqlite3.Error) as error:
            raise UsageError(
                f"The index {folder} is damaged. Delete it, and it is built anew. {describe(error)}"
            ) from None
        for name in ("data", "indices", "indptr"):  # a plain view of a mapped file is far quicker to slice
            self._ranker.scores[name] = np.asarray(self._ranker.scores[name])
        self._stem = Stemmer.Stemmer("porter").stemWord
        self._lock = threading.Lock()

    def search(self, query: str, most: int) -> list[int]:
        """The numbers of the best records that share a word with the query. Of equals, the earlier comes first."""
        with self._lock:
            stems = [_stemmed(word, self._stem) for word in words_of(query)]
            known = self._look_up("SELECT term, number FROM terms WHERE term", stems)
        scores = self._ranker.get_scores_from_ids([known[stem] for stem in stems if stem in known])
        least = np.partition(scores, -most)[-most] if len(scores) > most else 0
        found = np.flatnonzero(scores >= least if least else scores)
        return found[np.argsort(-scores[found], kind="stable")[:most]].tolist()

    def records(self, numbers: Sequence[int]) -> list[Any]:
        with self._lock:
            found = self._look_up("SELECT number, record FROM records WHERE number", numbers)
        return [json.loads(found[number]) for number in numbers]

    def _look_up(self, selection: str, keys: Sequence[Any]) -> dict[Any, Any]:
        return dict(self._database.execute(f"{selection} IN ({','.join('?' * len(keys))})", keys))


def _stemmed(word: str, stem: Any) -> str:
    return stem(word) if len(word) > 2 else word
