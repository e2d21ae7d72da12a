"""What a model may send in place of a concept or of code."""

import gc
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from generated_envs.synthesis.concepts import read_concept
from generated_envs.synthesis.drafts import DIVIDER, read_draft
from gymverse_verifiers.models.replies import ModelReply, Unreadable
from tests.generated_envs.synthesis.scripted import code, concept


@pytest.mark.parametrize(
    "form", ["{}", "```json\n{}\n```", "Sure:\r\n```\r\n{}\r\n```\r\n", "<think>{{no}}</think>{} Done."]
)
def test_a_concept_is_read_from_the_usual_wrappings(form):
    assert read_concept(ModelReply(form.format(concept())), []) == json.loads(concept())


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "no JSON object"),
        ("[1, 2]", "no JSON object"),
        (concept()[:-20], "not one JSON object"),
        (concept() + concept(), "not one JSON object"),
        ('{"a":' * 20_000 + "}", "not one JSON object"),
        ('{"name": "Abc"}', "lacks summary"),
        (concept(summary="x" * 9000), "over 8,000"),
        ("x" * 300_000, "over 200,000"),
        (concept("HIDDENsort"), "already an environment"),
    ],
    ids=range(9),
)
def test_an_unreadable_concept_says_why(text, problem):
    with pytest.raises(Unreadable, match=problem):
        read_concept(ModelReply(text), ["HiddenSort"])


@pytest.mark.parametrize(
    "name",
    ["../../Evil", "/tmp/Evil", "A/b", "A\\b", "Abc\0", "Abc.py", "Äbc", "A" * 41, "Import", "Task", "SortTest", ["A"]],
)
def test_a_name_that_is_no_plain_class_and_file_is_refused(name):
    with pytest.raises(Unreadable, match="The name"):
        read_concept(ModelReply(concept(name)), [])


def test_code_is_formatted_and_its_line_ends_do_not_matter():
    clean = read_draft(ModelReply(code()), "HiddenNumber")
    assert read_draft(ModelReply(code().replace('"Right."', "'Right.'").replace("\n", "\r\n")), "HiddenNumber") == clean
    assert "TaskEnv" not in clean.source


def test_threads_may_read_code_at_once():
    def read(depth):
        return read(depth - 1) if depth else read_draft(ModelReply(code()), "HiddenNumber")

    def give_way(*_):  # as a finalizer may, in the middle of a parse
        time.sleep(0.01)

    thresholds = gc.get_threshold()
    gc.callbacks.append(give_way)
    gc.set_threshold(300)
    try:
        with ThreadPoolExecutor(4) as threads:
            drafts = set(threads.map(read, range(8)))
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(give_way)
    assert drafts == {read(0)}


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (ModelReply("I cannot."), "no code blocks"),
        (ModelReply(code() + code()), "2 code blocks"),
        (ModelReply(code()[:-300]), "cut off"),
        (ModelReply(code(), cut_off=True), "token limit"),
        (ModelReply(code().replace(DIVIDER, "")), "needs the line"),
        (ModelReply(code(on_generate="def (")), "not Python 3.11"),
        (ModelReply(code(on_generate="x = " + "(" * 500 + ")" * 500)), "not Python 3.11"),
        (ModelReply(code(on_generate="self.x = 1; " * 250)), "may have 250"),
        (ModelReply(code(on_generate="import os")), "imports os"),
        (ModelReply(code(on_generate="eval('1')")), "the name eval"),
        (ModelReply(code(on_generate="self.x = missing")), "Undefined name `missing`"),
        (ModelReply(code().replace("def solve", "def play")), "the function solve"),
        (ModelReply(code(tests="".join(f"def test_{n}(): assert True\n" for n in "abc"))), "an assert that can fail"),
    ],
)
def test_unreadable_code_says_why(reply, problem):
    with pytest.raises(Unreadable, match=problem):
        read_draft(reply, "HiddenNumber")
