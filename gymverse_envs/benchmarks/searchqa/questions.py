"""Questions with their answers, and how an answer is judged."""

import ast
import math
import re
import string
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gymverse_envs.benchmarks.files import Shared, Stamp, read_json_lines
from gymverse_envs.core.errors import UsageError

SPLITS = {
    "train": ("nq/train.jsonl", "hotpotqa/train.jsonl"),
    "test": (
        "nq/test.jsonl",
        "triviaqa/test.jsonl",
        "popqa/test.jsonl",
        "hotpotqa/dev.jsonl",
        "2wikimultihopqa/dev.jsonl",
        "musique/dev.jsonl",
        "bamboogle/test.jsonl",
    ),
}

_SHAPE = 'an object with "question" as text and "golden_answers" as a list of texts'
_SPELLED_LIST = re.compile(r"\[\s*(?:['\"].*['\"],?|[\d., ]*)\s*\]", re.DOTALL)
_WITHOUT_COMMA = re.compile(r"['\"]\s+['\"]")
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


class Question(NamedTuple):
    text: str
    answers: tuple[str, ...]
    data_set: str


class Questions(Shared):
    def __init__(self, *files: Stamp) -> None:
        self.all = [question for file in files for question in _read_file(file.path)]

    @cached_property
    def by_difficulty(self) -> list[int]:
        """By length, since the files say nothing of hops."""
        return sorted(range(len(self.all)), key=lambda task: len(self.all[task].text.split()))


def normalised(answer: str, strict: bool) -> str:
    """Search-R1 drops ASCII punctuation alone, and tells apart two ways to encode one letter. So does `strict`."""
    text = answer.lower() if strict else unicodedata.normalize("NFKC", answer).casefold()
    kept = (c for c in text if c not in string.punctuation and (strict or unicodedata.category(c)[0] != "P"))
    return " ".join(_ARTICLE.sub(" ", "".join(kept)).split())


def matches(answer: str, known: str, strict: bool) -> bool:
    """Of a known answer such as "A" or "?", normalising leaves nothing, which any junk would match."""
    if wanted := normalised(known, strict):
        return normalised(answer, strict) == wanted
    return answer.strip().lower().removesuffix(".") == known.strip().lower().removesuffix(".") != ""


def _answers(given: Any) -> tuple[str, ...]:
    """Spreadsheets and pandas turn a list into its spelling, and a year into a float."""
    if isinstance(given, str) and _SPELLED_LIST.fullmatch(given.strip()):
        if _WITHOUT_COMMA.search(given):
            raise ValueError("Its golden_answers is a list without commas, written as text. Make it a JSON list.")
        try:
            given = ast.literal_eval(given.strip())
        except SyntaxError:
            raise ValueError("Its golden_answers looks like a list, but is none. Make it a JSON list.") from None
    answers = given if isinstance(given, list) else [given]
    if not (answers and all(type(one) in (str, int) or (type(one) is float and math.isfinite(one)) for one in answers)):
        raise ValueError("Its golden_answers is empty, or holds something that is no text.")
    return tuple(str(int(one) if type(one) is float and one.is_integer() else one) for one in answers)


def _read_file(path: Path) -> list[Question]:
    usual_name = path.parent.name if path.stem.lower() in ("train", "dev", "test") else path.stem

    def read(record: Any) -> Question:
        if not (text := record["question"].strip()):
            raise ValueError("Its question is empty.")
        data_set = str(record.get("data_source") or usual_name)
        return Question(text if text.endswith("?") else f"{text}?", _answers(record["golden_answers"]), data_set)

    if not (questions := list(read_json_lines(path, read, _SHAPE))):
        raise UsageError(f"{path} holds no question.")
    return questions
