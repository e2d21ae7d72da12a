from random import Random

from .tool_chain import Converter, ToolChain


def workspace():
    """fen then bod gives the target. So does hal then jun, but that overwrites the png file. kim loses the d."""
    task = ToolChain(1)
    task.generate(Random(0))
    task.originals = {"csv": "abcd", "png": "xyz"}
    task.files = dict(task.originals)
    task.converters = {
        "fen": Converter("csv", "xml", (3, 1, 4)),
        "kim": Converter("csv", "xml", (1, 2, 3)),
        "bod": Converter("xml", "pdf", (3, 1)),
        "hal": Converter("csv", "png", (4, 3, 2)),
        "jun": Converter("png", "pdf", (1, 2)),
    }
    task.milestones, task.target = [("xml", "cad"), ("pdf", "dc")], ("pdf", "dc")
    task.runs_left = 5
    return task


def deliver_after(*names):
    task = workspace()
    for name in names:
        task.run(name)
    return task.deliver().kind


def test_inspecting_shows_the_picks_and_writes_nothing():
    task = workspace()
    assert task.inspect("fen").text == "fen: csv -> xml, picks 3 1 4."
    assert task.files == {"csv": "abcd", "png": "xyz"}


def test_a_run_keeps_its_input_and_replaces_its_output():
    task = workspace()
    assert task.run("fen").text == "Wrote xml: c a d. Runs left: 4."
    assert task.run("kim").text == "Wrote xml: a b c. It replaced the earlier xml file. Runs left: 3."
    assert task.files == {"csv": "abcd", "png": "xyz", "xml": "abc"}


def test_a_missing_file_is_refused():
    task = workspace()
    assert [task.run("bod").kind, task.deliver().kind] == ["refused", "refused"]
    assert task.files == task.originals


def test_only_the_requested_row_wins():
    assert deliver_after("fen", "bod") == "won"
    assert deliver_after("kim", "bod") == "lost"
    assert deliver_after("kim", "bod", "fen", "bod") == "won"


def test_a_changed_starting_file_loses():
    assert deliver_after("hal", "jun") == "lost"


def test_progress_measures_the_workspace():
    task = workspace()
    assert [task.run(name).progress for name in ("kim", "fen", "fen", "bod", "hal")] == [0, 0.5, 0.5, 1, 0]


def test_a_run_beyond_the_allowance_loses_and_a_refused_one_is_not_counted():
    task = workspace()
    task.runs_left = 1
    assert task.run("bod").kind == "refused"
    assert task.run("fen").text.endswith("Runs left: 0.")
    assert task.run("bod").kind == "lost"
