"""Questions with their answers, and how an answer is judged."""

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


def _read_file(path: Path) -> list[Question]:
    usual_name = path.parent.name if path.stem.lower() in ("train", "dev", "test") else path.stem

    def read(record: Any) -> Question:
        text, answers = record["question"].strip(), record["golden_answers"]
        answers = answers if isinstance(answers, list) else [answers]
        if not (text and answers and all(type(answer) in (str, int, float) for answer in answers)):
            raise ValueError("The question or its answers are empty, or are no text.")
        data_set = str(record.get("data_source") or usual_name)
        return Question(text if text.endswith("?") else f"{text}?", tuple(map(str, answers)), data_set)

    if not (questions := list(read_json_lines(path, read, _SHAPE))):
        raise UsageError(f"{path} holds no question.")
    return questions
