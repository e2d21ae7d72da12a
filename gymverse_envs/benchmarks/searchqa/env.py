"""`GymVerse/SearchQA-v0`."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from random import Random
from typing import Any

from gymverse_envs.benchmarks.base import BenchmarkEnv, BenchmarkPlay, check_flag, command_in
from gymverse_envs.benchmarks.files import Location, Stamp, as_path, data_folder, files_in, missing_data
from gymverse_envs.benchmarks.searchqa.cutting import TokenLimit
from gymverse_envs.benchmarks.searchqa.questions import SPLITS, Question, Questions, matches
from gymverse_envs.benchmarks.searchqa.retrievers import Corpus, Server
from gymverse_envs.core.errors import UsageError, check_choice, check_count
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.replies import tagged_action, without_reasoning
from gymverse_envs.core.tools import BENCHMARK_TOOLS

CORPUS_FILE = "wiki-18.jsonl"

_TAGS = ("search", "answer")
_TOOLS = BENCHMARK_TOOLS["GymVerse/SearchQA-v0"]
_COMMAND = re.compile(r"(search|answer|final answer|finish)(?:\[(.+)\]|[:\s]\s*(\S.*))", re.IGNORECASE | re.DOTALL)
_BARE_COMMAND = re.compile(
    r"((?i:search|answer|final answer|finish)(?=[:\[])|(?:search|answer)(?! (?:is|was|results?|seems)\b))"
    r"(?:\[(.+)\]|[: ] *(\S.*))"
)
_HOW = (
    "To look something up, write <search>your query</search>. To end with your answer, write "
    "<answer>a few words</answer>, with no explanation."
)


class _Inquiry(BenchmarkPlay):
    max_turns = 4

    def __init__(
        self, question: Question, retriever: Corpus | Server, top_k: int, strict: bool, limit: TokenLimit | None
    ) -> None:
        self._question, self._retriever, self._top_k, self._strict = question, retriever, top_k, strict
        self._limit = limit
        self._found: frozenset[str] = frozenset()
        self.instructions = f"Answer the question. {_HOW}\nQuestion: {question.text}"

    def first_observation(self) -> str:
        return self.instructions

    def play(self, reply: str) -> tuple[str, Outcome]:
        command = command_in(reply, _TOOLS, lambda text: bool(_BARE_COMMAND.fullmatch(text)), _TAGS)
        # A sentence may well begin with "Answer" or "Search", so only a marked command is read in any letter case.
        form = _BARE_COMMAND if command == without_reasoning(reply).strip() else _COMMAND
        # A prompt that asks for <action> tags gets one tag inside the other.
        if not (match := form.fullmatch(command) or _COMMAND.fullmatch(tagged_action(command, _TAGS) or "")):
            return "", Outcome.refused(f"No search or answer found. {_HOW}")
        verb, text = "search" if match[1].lower() == "search" else "answer", (match[2] or match[3]).strip()
        return f"{verb} {text}", self._search(text) if verb == "search" else self._judge(text)

    def _search(self, query: str) -> Outcome:
        passages = self._retriever.retrieve(query, self._top_k)
        self._found = self._found.union(passages)
        parts = (passage.partition("\n") for passage in passages)
        listed = "\n".join(f"Doc {rank}(Title: {title}) {text}" for rank, (title, _, text) in enumerate(parts, 1))
        shown = f"<information>{listed.strip()}</information>"
        return Outcome(self._limit.cut(shown) if self._limit else shown)

    def _judge(self, answer: str) -> Outcome:
        is_right = any(matches(answer, known, self._strict) for known in self._question.answers)
        return Outcome.won("Correct.") if is_right else Outcome.lost("Wrong.")

    def admissible_actions(self) -> tuple[str, ...]:
        return ()

    def sample_action(self, rng: Random) -> str:
        return f"{rng.choice(_TAGS)} {' '.join(rng.choices(self._question.text.split(), k=2))}"

    def state_key(self) -> Hashable:
        return self._question.text, *sorted(self._found)

    def extra_info(self) -> dict[str, Any]:
        return {"task_type": self._question.data_set}

    def oracle(self) -> list[str]:
        return [f"<search>{self._question.text}</search>", f"<answer>{max(self._question.answers, key=bool)}</answer>"]


class SearchQAEnv(BenchmarkEnv):
    """Answer a question in a few words, with up to three searches."""

    _env_id = "GymVerse/SearchQA-v0"

    def __init__(
        self,
        *,
        questions: Location | Sequence[Location] | None = None,
        corpus: Location | None = None,
        retriever_url: str | None = None,
        data_dir: Location | None = None,
        split: str | None = None,
        top_k: int = 3,
        timeout: float = 30.0,
        strict: bool = False,
        max_observation_tokens: int | None = None,
        tokenizer: Location | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__(**arguments)
        self._top_k, self._strict = check_count("top_k", top_k, most=100), check_flag("strict", strict)
        if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
            raise UsageError(f"timeout must be a number of seconds above 0, not {timeout!r}.")
        if corpus is not None and retriever_url is not None:
            raise UsageError("Give a corpus or a retriever_url, not both.")
        self._limit = TokenLimit.of(max_observation_tokens, tokenizer)
        match = "exact match as published" if strict else "exact match, with Unicode's punctuation dropped too"
        differences = ["junk never matches an answer such as A", "the answer takes one of the turns"]
        differences += ["BM25 finds the passages"] * (retriever_url is None)
        named = "your own questions" if questions else split or "train"
        self.protocol = {"split": named, "scoring": f"{match}; but {', and '.join(differences)}"}
        if data_dir is not None and corpus is None and (as_path(data_dir) / CORPUS_FILE).is_file():
            corpus = as_path(data_dir) / CORPUS_FILE
            data_dir = data_dir if (as_path(data_dir) / SPLITS["test"][0]).is_file() else None
        if questions is None:
            questions = _downloaded_questions(data_dir, split or "train")
        elif (data_dir, split) != (None, None):
            raise UsageError("data_dir and split choose among downloaded questions. Leave them out, or questions.")
        self._questions = Questions.of(*map(Stamp.of, files_in(questions, "*.jsonl")))
        self._retriever = _corpus(corpus) if retriever_url is None else Server(retriever_url, timeout)
        self.metadata = {**self.metadata, "waits_on_io": retriever_url is not None}
        self.num_tasks = len(self._questions.all)

    @staticmethod
    def for_evaluation(given: Mapping[str, Any]) -> dict[str, Any]:
        return {"strict": True} | ({} if given.get("questions") else {"split": "test"})

    def _begin(self, task: int, options: dict[str, Any]) -> _Inquiry:
        return _Inquiry(self._questions.all[task], self._retriever, self._top_k, self._strict, self._limit)

    def _by_difficulty(self) -> list[int]:
        return self._questions.by_difficulty


def _downloaded_questions(data_dir: Location | None, split: str) -> list[Location]:
    check_choice("split", split, SPLITS)
    folder = data_folder("searchqa", data_dir)
    for name in SPLITS[split]:
        if not (folder / name).is_file():
            raise missing_data(f"No questions= were given, and {name}", folder, "searchqa")
    return [folder / name for name in SPLITS[split]]


def _corpus(given: Location | None) -> Corpus:
    folder = data_folder("searchqa-corpus", None)
    if given is None and not (folder / CORPUS_FILE).is_file():
        raise missing_data(f"No corpus= or retriever_url= was given, and {CORPUS_FILE}", folder, "searchqa-corpus")
    return Corpus.of(Stamp.of(folder / CORPUS_FILE if given is None else given))
