import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import gymnasium as gym
import pytest

from gymverse_envs import UsageError, evaluate
from gymverse_envs.benchmarks import text_index
from gymverse_envs.benchmarks.searchqa.questions import normalised
from tests.benchmark_data import PASSAGES, QUESTIONS, SEARCHQA, read_lines, real_arguments, write_lines, write_quiz
from tests.servers import serving

FOUND = '<information>Doc 1(Title: "Old Mill") Zoë Marlowe built mills.</information>'


def started(task=1, **arguments):
    env = gym.make(SEARCHQA, **arguments)
    env.reset(options={"task": task})
    return env


@pytest.fixture
def retriever():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            server.released.wait()
            with suppress(ConnectionError):  # the client may have given up
                self.send_response(server.status)
                self.end_headers()
                self.wfile.write(json.dumps(server.answer).encode())

    with serving(Handler) as server:
        server.requests, server.status, server.released = [], 200, threading.Event()
        server.answer = {"result": [[{"document": PASSAGES[1], "score": 0.9}]]}
        server.released.set()
        yield server
        server.released.set()


@pytest.mark.parametrize(
    ("one", "other", "usually", "strictly"),
    [
        ("The  Beatles!", "beatles", True, True),
        ("an apple a day", "Apple day", True, True),
        ("theatre", "atre", False, False),
        ("U.S.A.", "usa", True, True),
        ("1,000", "1000", True, True),
        ("New\u00a0York", "new york", True, True),
        ("ÉCOLE", "école", True, True),
        ("école", "ecole", False, False),
        ("Zoe\u0308", "Zo\u00eb", True, False),
        ("O\u2019Neill", "O'Neill", True, False),
        ("1914\u20131918", "1914-1918", True, False),
        ("東京", "京都", False, False),
        ("Paris, France", "Paris", False, False),
    ],
)
def test_which_answers_are_the_same(one, other, usually, strictly):
    assert [normalised(one, strict) == normalised(other, strict) for strict in (False, True)] == [usually, strictly]


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Or <answer>me</answer>?</think> <SEARCH> who built a mill </SEARCH>",
        "<action><search>who built a mill</search></action>",
        "Search: who built a mill",
        '{"name": "search", "arguments": {"query": "who built a mill"}}',
    ],
)
def test_a_search_shows_the_passages_that_share_a_word(tmp_path, reply):
    observation, *_, info = started(**write_quiz(tmp_path)).step(reply)
    assert (observation, info["action"]) == (FOUND, "search who built a mill")


def test_the_endings(tmp_path):
    files = write_quiz(tmp_path)
    assert started(0, **files).step("<answer>ash.</answer>")[1:4] == (1, True, False)
    assert started(0, **files).step("<answer>the Ash or the Elm</answer>")[1:4] == (0, True, False)
    env = started(**files)
    assert [env.step("<search>'\" OR 1</search>")[3] for _ in range(4)] == [False, False, False, True]


def test_evaluation_gives_each_data_set_and_their_mean(tmp_path):
    write_lines(tmp_path / "sets/nq/test.jsonl", QUESTIONS[:1])
    write_lines(tmp_path / "sets/popqa.jsonl", [*QUESTIONS, *QUESTIONS[1:] * 2])
    arguments = write_quiz(tmp_path) | {"questions": str(tmp_path / "sets")}
    report = evaluate(SEARCHQA, lambda messages: "<answer>Ash</answer>", env_args=arguments)
    assert re.search(r"nq +popqa +all +mean\nsuccess +100.0% +25.0% +40.0% +62.5%\nepisodes +1 +4 +5", str(report))
    assert report.to_dict()["results"][0]["mean_over_types"] == 0.625


def test_files_as_windows_saves_them_read_as_clean_ones(tmp_path):
    files = write_quiz(tmp_path)
    for path in map(Path, files.values()):
        path.write_text(path.read_text().replace("\n", "\n \n"), encoding="utf-8-sig", newline="\r\n")
    env = started(**files)
    assert (env.unwrapped.num_tasks, env.step("search built")[0], env.step("answer zoë marlowe")[1]) == (2, FOUND, 1)


@pytest.mark.parametrize("name", ["questions", "corpus"])
@pytest.mark.parametrize("line", [b"{", b"[]", b'{"question": "Why?", "golden_answers": [], "contents": 1}', b'"\xe9"'])
def test_a_bad_line_is_named(tmp_path, name, line):
    files = write_quiz(tmp_path)
    path = Path(files[name])
    path.write_bytes(path.read_bytes().split(b"\n")[0] + b"\n\n" + line)
    with pytest.raises(UsageError, match=re.escape(f"Line 3 of {path}")):
        gym.make(SEARCHQA, **files)


def test_a_corpus_is_indexed_once_until_it_changes(tmp_path, monkeypatch):
    builds, write_index = [], text_index.write_index
    monkeypatch.setattr(text_index, "write_index", lambda *arguments: builds.append(1) or write_index(*arguments))
    files = write_quiz(tmp_path)
    assert [started(**files).step("search built")[0] for _ in range(2)] == [FOUND] * 2
    assert len(builds) == 1
    write_lines(Path(files["corpus"]), PASSAGES[2:])
    assert started(**files).step("search built")[0] == "<information></information>"


@pytest.mark.parametrize("path", ["", "/retrieve"])
def test_a_server_is_asked_in_search_r1s_way(tmp_path, retriever, path):
    env = started(questions=write_quiz(tmp_path)["questions"], retriever_url=retriever.url + path)
    assert env.step('<search>the "mill"</search>')[0] == FOUND
    assert retriever.requests == [("/retrieve", {"queries": ['the "mill"'], "topk": 3, "return_scores": True})]


def test_a_reranking_server_gives_its_documents_as_text(tmp_path, retriever):
    retriever.answer = {"result": [[{"document": "Mill\nIt grinds.", "score": 1}]]}
    env = started(questions=write_quiz(tmp_path)["questions"], retriever_url=retriever.url)
    assert env.step("search mill")[0] == "<information>Doc 1(Title: Mill) It grinds.</information>"


@pytest.mark.parametrize("trouble", ["down", "slow", "failing", "strange"])
def test_a_retriever_in_trouble_gives_errors_and_no_defeats(tmp_path, retriever, trouble):
    if trouble == "down":
        retriever.shutdown()
        retriever.server_close()
    elif trouble == "slow":
        retriever.released.clear()
    retriever.status, retriever.answer = 500 if trouble == "failing" else 200, {"result": [[1]]}
    arguments = {"questions": write_quiz(tmp_path)["questions"], "retriever_url": retriever.url, "timeout": 0.2}
    report = evaluate(SEARCHQA, env_args=arguments)
    assert (report.overall.errors, report.overall.episodes) == (2, 0)
    assert retriever.url in report.notes[0]


def test_the_top_three_hold_a_supporting_paragraph():
    arguments = real_arguments(SEARCHQA)
    env, counts = gym.make(SEARCHQA, **arguments), []
    for task, question in enumerate(read_lines(Path(arguments["questions"]))):
        env.reset(options={"task": task})
        found = env.step(env.unwrapped.oracle()[0])[0]
        counts.append(
            sum(f'(Title: "{one["title"]}")' in found for one in question["paragraphs"] if one["is_supporting"])
        )
    assert (len(counts), len(counts) - counts.count(0), counts.count(2)) == (500, 460, 206)
