"""A data set of prompts, with its reward functions and tools as TRL takes them, as one more environment."""

import copy
import inspect
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from gymverse_envs.adapters.data_files import Row, column_key, is_data_file, read_rows
from gymverse_envs.adapters.rewards import RewardFunction, name_of, weighted
from gymverse_envs.core.awaiting import results_of
from gymverse_envs.core.errors import UsageError, check_count, describe, require_extra, suggestion
from gymverse_envs.core.fingerprints import digest
from gymverse_envs.core.references import load_reference

Message = dict[str, Any]
Functions = Callable[..., Any] | str | Iterable[Callable[..., Any] | str]

_TURNS_WITH_TOOLS = 50


class Attempt(NamedTuple):
    """What an agent made of one row."""

    task: int
    messages: list[Message]
    """Its replies, and the tools' results between them."""
    ids: Sequence[int] = ()

    @property
    def replied(self) -> list[Message]:
        """Without results that came too late to be answered, which would otherwise be scored as the answer."""
        return self.messages[: 1 + max(place for place, one in enumerate(self.messages) if one["role"] == "assistant")]


class TaskSet:
    """`rows` is a file, a `datasets.Dataset` or a list of dicts. A function may be named as FILE.py:NAME.

    A prompt is a list of messages, or a text. A text is the user's message, unless `chat` is false: then a local model
    continues it as it stands. Calling a task set makes an environment.
    """

    def __init__(
        self,
        rows: str | PathLike[str] | Iterable[Mapping[str, Any]],
        reward_funcs: Functions = (),
        tools: Functions = (),
        *,
        reward_weights: Sequence[float] | None = None,
        prompt_column: str = "prompt",
        chat: bool = True,
        max_turns: int | None = None,
        max_tokens: int | None = None,
        name: str | None = None,
    ) -> None:
        path = Path(rows).expanduser() if isinstance(rows, str | PathLike) else None
        if path and not is_data_file(path):
            raise UsageError(f"{path} must be a .jsonl, .json, .csv, .tsv or .parquet file.")
        self.__name__ = name or (path.name if path else "dataset")
        self.rows: Any = read_rows(path, prompt_column) if path else _indexed(rows)
        if not len(self.rows):
            raise UsageError(f"{self.__name__} has no rows.")
        self._column = self._find(prompt_column, list(self.rows[0]))
        self._others = [column for column in self.rows[0] if column != self._column]
        self.chat, self.max_tokens = chat, max_tokens
        prompts = [json.dumps(self._checked(row[self._column], number)) for number, row in enumerate(self.rows, 1)]
        self.longest_prompt = max(map(len, prompts))
        """In characters of JSON, which no prompt has more tokens than."""
        self.is_continued = not chat and isinstance(self.prompt(0), str)
        self.digest = digest(json.dumps(row, default=lambda value: type(value).__name__) for row in self.rows)
        self.rewards = self._rewards(_loaded(reward_funcs), reward_weights)
        self.tools = {name_of(tool): tool for tool in _loaded(tools)}
        self.schemas = list(map(_schema_of, self.tools.values()))
        self.max_turns = check_count("max_turns", max_turns or _TURNS_WITH_TOOLS) if self.tools else 1
        self.context: dict[str, Any] = {"trainer_state": None, "log_extra": _ignore, "log_metric": _ignore}
        """What a trainer offers the reward functions."""

    def __call__(self) -> "TaskSetEnv":
        return TaskSetEnv(self)

    def prompt(self, task: int) -> str | list[Message]:
        return self._checked(self.rows[task][self._column], task + 1)

    def score(self, attempts: Sequence[Attempt]) -> list[tuple[float | None, dict[str, float]]]:
        """Each attempt's reward, and its part from each function. The functions get all attempts in one call."""
        rows, prompts = [self.rows[one.task] for one in attempts], [self.prompt(one.task) for one in attempts]
        completions = [
            one.replied[-1]["content"] if isinstance(prompt, str) else one.replied
            for one, prompt in zip(attempts, prompts, strict=True)
        ]
        batch = {column: [row.get(column) for row in rows] for column in self._others} | self.context
        batch |= {"prompts": prompts, "completions": completions, "completion_ids": [[*one.ids] for one in attempts]}
        names = [function.name for function in self.rewards]
        return [
            (weighted(self.rewards, own), {name: one for name, one in zip(names, own, strict=True) if one is not None})
            for own in zip(*(function(batch) for function in self.rewards), strict=True)
        ]

    def _find(self, wanted: str, columns: Sequence[str]) -> str:
        if images := {"image", "images"} & set(columns):
            raise UsageError(f"{self.__name__} has the column {min(images)}, and GymVerse takes only text. Remove it.")
        for column in [wanted] if wanted in columns else columns:
            if column_key(column) == column_key(wanted):
                return column
        raise UsageError(
            f"{self.__name__} has no column {wanted}.{suggestion(wanted, columns)} Rename one of "
            f"{', '.join(columns):.300}, or name it as prompt_column."
        )

    def _checked(self, prompt: Any, number: int) -> str | list[Message]:
        if self.chat and isinstance(prompt, str) and prompt.startswith("[") and '"role"' in prompt:
            with suppress(ValueError):  # a spreadsheet's cell can hold messages only as JSON
                prompt = json.loads(prompt)
        if isinstance(prompt, str) and prompt.strip():
            return prompt
        with suppress(TypeError, KeyError, AttributeError):
            if isinstance(prompt, list) and prompt and all(one["role"] for one in prompt):
                return list(map(_as_text_message, prompt))
        raise UsageError(
            f"In row {number} of {self.__name__}, the prompt must be a text, or a list of messages that each have "
            f"a role and a text as content, not {prompt!r:.60}."
        )

    def _rewards(self, functions: Sequence[Any], weights: Sequence[float] | None) -> list[RewardFunction]:
        if not functions:
            raise UsageError(
                f"{self.__name__} needs a reward function. "
                "Pass reward_funcs by keyword, or --reward_funcs FILE.py:NAME."
            )
        weights = [1.0] * len(functions) if weights is None else weights
        if len(weights) != len(functions) or not all(map(math.isfinite, weights)):
            raise UsageError(f"reward_weights must have a number for each of the {len(functions)} reward functions.")
        pairs = zip(functions, weights, strict=True)
        return [RewardFunction(function, weight, self._others, self.__name__) for function, weight in pairs]


class TaskSetEnv:
    """Plays one row. The episode goes on for as long as the replies call tools."""

    def __init__(self, task_set: TaskSet) -> None:
        self.task_set, self.num_tasks = task_set, len(task_set.rows)
        self._served_tools = task_set.schemas or None
        self.metadata = {"waits_on_io": any(map(inspect.iscoroutinefunction, task_set.tools.values()))}
        scoring = " + ".join(function.name for function in task_set.rewards)
        self.protocol = {"split": f"the {self.num_tasks:,} rows of the data set", "scoring": scoring}

    def tasks_at(self, complexity: int) -> range:
        raise UsageError(f"{self.task_set.__name__} is a data set, and has no levels. Leave out complexity.")

    def reset(self, *, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        task = (options or {}).get("task", Random(seed).randrange(self.num_tasks))
        self.attempt = Attempt(check_count("task", task, 0, self.num_tasks - 1), [])
        prompt = self.task_set.prompt(task)
        self.opening = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        self.is_continued = isinstance(prompt, str) and self.task_set.is_continued
        text = "\n\n".join(message["content"] for message in self.opening)
        return text, {"task": task, "max_turns": self.task_set.max_turns}

    def step(self, answer: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Score a last answer at once. Training and evaluation use `respond`, and score many together."""
        self.respond({"role": "assistant", "content": answer})
        ((reward, _),) = self.task_set.score([self.attempt])
        if reward is None:
            raise ValueError("no reward function gave a number")
        return "", reward, True, False, {}

    def respond(self, message: Message, runs_calls: bool = True) -> tuple[list[str], bool]:
        """The result of each of the message's calls, and whether none failed. A failure is the agent's to read."""
        calls = [call["function"] for call in message.get("tool_calls", ())] if runs_calls else []
        results = list(map(self._run, calls))
        self.attempt.messages.append(message)
        for call, (result, _) in zip(calls, results, strict=True):
            self.attempt.messages.append({"role": "tool", "name": call["name"], "content": result})
        return [result for result, _ in results], all(is_done for _, is_done in results)

    def _run(self, call: Mapping[str, Any]) -> tuple[str, bool]:
        try:
            if call["name"] not in self.task_set.tools:
                raise LookupError(f"There is no tool {call['name'][:64]!r}.")
            return str(*results_of([self.task_set.tools[call["name"]](**copy.deepcopy(call["arguments"]))])), True
        except Exception as error:
            return str({"error": describe(error)}), False


def _indexed(rows: Any) -> Any:
    if isinstance(rows, Mapping):
        raise UsageError(f"A task set takes one list of rows. Choose one of: {', '.join(map(str, rows)):.200}.")
    rows = rows if hasattr(rows, "__len__") and hasattr(rows, "__getitem__") else list(rows)
    if hasattr(rows, "columns") and hasattr(rows, "iloc"):  # a table of pandas
        return rows.to_dict("records")
    if len(rows) and not isinstance(rows[0], Mapping):
        raise UsageError(f'Each row of a task set is a dict, such as {{"prompt": "..."}}, not {rows[0]!r:.60}.')
    return rows


def _as_text_message(message: Row) -> Message:
    """Arrow gives every message all the keys that any has."""
    content = message["content"] or ""
    text = content if isinstance(content, str) else "".join(part["text"] for part in content)
    return {key: value for key, value in message.items() if value is not None} | {"content": text}


def _loaded(functions: Any) -> list[Callable[..., Any]]:
    listed = [functions] if isinstance(functions, str) or callable(functions) else list(functions or ())
    found = [load_reference(one) if isinstance(one, str) else one for one in listed]
    for given, function in zip(listed, found, strict=True):
        if not callable(function):
            raise UsageError(f"{given!r:.80} must be a function, not {type(function).__name__}.")
    return found


def _schema_of(tool: Callable[..., Any]) -> dict[str, Any]:
    """By the rule of Transformers, so that the model reads what it would under TRL."""
    require_extra("train", "A data set with tools", "transformers")
    try:
        return load_reference("transformers.utils:get_json_schema")(tool)
    except Exception as error:
        raise UsageError(
            f"The tool {name_of(tool)} needs type hints, and a docstring with its Args. {describe(error)}"
        ) from None


def _ignore(*_: Any, **__: Any) -> None:
    pass
