"""A data set as an environment: its files, its reward functions and its tools."""

import json

import pytest
from pyarrow import Table, parquet

from gymverse_envs import TaskSet, UsageError, evaluate, read_episodes
from gymverse_envs.cli.main import main

ROWS = [{"prompt": "Add 1, 2.", "right_answer": "3"}, {"prompt": 'Say "é"\nand stop.', "right_answer": "007"}]
CLEAN = 'prompt,right_answer\n"Add 1, 2.",3\n"Say ""é""\nand stop.",007\n'
LINES = "".join(f"{json.dumps(row)}\n" for row in ROWS)
FILES = {
    "clean.csv": CLEAN,
    "windows.CSV": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": 'Prompt ;Right Answer;;\nAdd 1, 2.;3;;\n;;;\n\n"Say ""é""\nand stop."; 007\n',
    "titled.csv": f"sep=,\nMy tasks,\n\n{CLEAN}",
    "tabs.tsv": 'right-answer\tPROMPT\n3\tAdd 1, 2.\n007\t"Say ""é""\nand stop."',
    "clean.jsonl": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "list.json": json.dumps(ROWS, indent=2),
}


def exact(completions, right_answer):
    return [one == right for one, right in zip(completions, right_answer, strict=True)]


def says(text):
    return lambda messages: text


@pytest.mark.parametrize("name", [*FILES, "table.parquet"])
def test_every_form_of_a_file_gives_the_same_episodes(tmp_path, name):
    if name in FILES:
        (tmp_path / name).write_bytes(FILES[name].encode())
    else:
        parquet.write_table(Table.from_pylist(ROWS), tmp_path / name)
    report = evaluate({"id": tmp_path / name, "kwargs": {"reward_funcs": exact}}, says("007"))
    assert [(one.task, one.success) for one in report.episodes] == [
        (ROWS[0]["prompt"], False),
        (ROWS[1]["prompt"], True),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"question,right_answer\nx,1", "a.csv has no column prompt. Rename one of question, right_answer"),
        ("a.csv", b"prompt,answer\nx,1", "exact takes right_answer, and a.csv has no such column"),
        ("a.csv", b"prompt,right_answer\nAdd 1, 2.,3", "Mend line 2: it has more cells than the header"),
        ("a.csv", b'prompt,right_answer\n"open,3\nx,4', "Mend line 3: unexpected end of data"),
        ("a.csv", b"prompt,right_answer\nx,1\ny", "Mend line 3: it has no cell for the column right_answer"),
        ("a.csv", b"prompt,Prompt\nx,y", "the column prompt twice"),
        ("a.csv", b"prompt,right_answer\n,3", "In row 1 of a.csv, the prompt must be"),
        ("a.csv", CLEAN.encode("utf-16"), "not in UTF-8"),
        ("a.csv", b"", "has no rows"),
        ("a.jsonl", b'{"prompt": "x"}\n{"prompt": }', "Line 2 is not JSON"),
        ("a.jsonl", b'{"prompt": "x"}\n"y"', "Line 2 must hold an object"),
        ("a.jsonl", b'{"prompt": [{"role": "user", "content": [{"type": "image"}]}]}', "In row 1"),
        ("a.parquet", b"junk", "a.parquet cannot be read"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=message):
        TaskSet(tmp_path / name, exact)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", "score raised ZeroDivisionError: division by zero, at line 2 of"),
        ("return 1.0", "score must return a list"),
        ("return [1, 2, 3]", "for each of its 1 completions"),
        ("return ['good']", "score must return a list"),
        ("return [float('inf')]", "score must return a list"),
    ],
)
def test_a_faulty_reward_function_gives_one_line(tmp_path, capsys, body, message):
    (tmp_path / "a.csv").write_text(CLEAN)
    (tmp_path / "own.py").write_text(f"def score(completions):\n    {body}\ndef agent(messages):\n    return '3'\n")
    argv = ["eval", f"{tmp_path}/a.csv", f"--agent={tmp_path}/own.py:agent", f"--reward-funcs={tmp_path}/own.py:score"]
    assert main(argv) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_the_agent_reads_the_rows_messages_and_nothing_else():
    prompt = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello?"}]
    asked, scored = [], []

    def score(**given):
        scored.append(given)
        return [0.5]

    tasks = TaskSet([{"prompt": prompt, "topic": "talk"}], score)
    report = evaluate(tasks, lambda messages: asked.append(messages) or "<think>a</think>Hi.", history=2)
    assert asked == [prompt]
    assert [scored[0][key] for key in ("prompts", "completions", "topic")] == [
        [prompt],
        [[{"role": "assistant", "content": "<think>a</think>Hi."}]],
        ["talk"],
    ]
    assert (report.overall.mean_reward, report.overall.success_rate) == (0.5, None)


def test_rewards_are_weighed_and_none_is_no_verdict():
    async def first(value):
        return value

    def second(value):
        return [None if one is None else 1 for one in value]

    rows = [{"prompt": "a", "value": value} for value in (2, None, float("nan"))]
    episodes = evaluate(TaskSet(rows, [first, second], reward_weights=[3, 0.5]), says("b")).episodes
    assert [(one.total_reward, bool(one.error)) for one in episodes] == [(6.5, False), (0, True), (0.5, False)]


def add(first: int, second: int) -> int:
    """Add two numbers.

    Args:
        first: One.
        second: Another.
    """
    return first + second


def test_every_call_gets_its_result_until_a_reply_has_none():
    def call(name, **arguments):
        return {"function": {"name": name, "arguments": arguments}}

    def agent(messages, tools):
        assert [tool["function"]["name"] for tool in tools] == ["add"]
        if len(messages) == 1:
            return {"tool_calls": [call("add", first=1, second=2), call("add", first=1), call("erase")]}
        assert [message["content"][:10] for message in messages[2:]] == ["3", *["{'error': "] * 2]
        return messages[2]["content"]

    def score(completions):
        return [
            [message["role"] for message in one] == ["assistant", *["tool"] * 3, "assistant"] for one in completions
        ]

    rows = [{"prompt": [{"role": "user", "content": "1 + 2?"}]}]
    (episode,) = evaluate(TaskSet(rows, score, add), agent).episodes
    assert (episode.error, episode.success, [step.valid for step in episode.steps]) == (None, True, [False, True])
    endless = evaluate(TaskSet(rows, score, add, max_turns=3), lambda messages: {"tool_calls": [call("add")]})
    assert [(len(one.steps), one.truncated) for one in endless.episodes] == [(3, True)]


def test_an_evaluation_keeps_the_replies_that_a_failing_reward_left_unscored(tmp_path):
    asked, mended = [], tmp_path / "mended"

    def score(completions):
        return [float(mended.read_text())] * len(completions)

    def run(rows=ROWS):
        agent = lambda messages: asked.append(1) or "3"  # noqa: E731
        return evaluate(TaskSet(rows, score), agent, out=tmp_path / "out", concurrency=2, reuse=rows is ROWS)

    with pytest.raises(UsageError, match="FileNotFoundError"):
        run()
    assert all(episode.error for episode in read_episodes(tmp_path / "out"))
    mended.write_text("1")
    assert (run().overall.success_rate, len(asked)) == (1, 2)
    with pytest.raises(UsageError, match="dataset"):
        run(ROWS[::-1])


def test_it_is_a_plain_environment_too():
    env = TaskSet(ROWS, exact)()
    assert env.reset(options={"task": 0})[0] == "Add 1, 2."
    assert env.step("3")[1:3] == (1, True)
