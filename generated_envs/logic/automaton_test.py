from random import Random

from .automaton import Automaton, tells_apart


def double_a():
    """The lamp comes on, for good, after two a's in a row."""
    task = Automaton(2)
    task.generate(Random(0))
    task.machine, task.longest = {1: [0, 2, 1], 2: [0, 3, 1], 3: [1, 3, 3]}, 4
    return task


def test_every_run_begins_at_the_start_and_shows_each_lamp():
    task = double_a()
    assert task.run_word("aab").text == "start 0, a 0, a 1, b 1"
    assert task.run_word("abab").text == "start 0, a 0, b 0, a 0, b 0"


def test_other_letters_and_long_words_are_refused():
    for word in ("acb", "12", "aaaaa"):
        assert double_a().run_word(word).kind == "refused"


def test_progress_counts_each_transition_once():
    task = double_a()
    assert [task.run_word(word).progress for word in ("aa", "aa", "bab", "aaab")] == [2 / 6, 2 / 6, 4 / 6, 1]


def test_an_equivalent_machine_wins_whatever_its_numbering():
    assert double_a().submit([0, 2, 1, 0, 3, 1, 1, 3, 3]).kind == "won"
    assert double_a().submit([0, 3, 1, 1, 2, 2, 0, 2, 1]).kind == "won"


def test_a_different_machine_loses_with_a_shortest_witness():
    outcome = double_a().submit([0, 2, 1, 0, 3, 1, 1, 3, 1])
    assert (outcome.kind, outcome.text) == ("lost", "The lamps differ after aab. You lose.")
    outcome = double_a().submit([1, 1, 1])
    assert (outcome.kind, outcome.text) == ("lost", "The lamps differ at the start. You lose.")


def test_malformed_machines_are_refused():
    for numbers in ([0, 1], [0, 1, 1] * 4, [2, 1, 1], [0, 0, 1], [0, 1, 2]):
        assert double_a().submit(numbers).kind == "refused"


def test_two_dark_states_need_a_letter_to_be_told_apart():
    assert [tells_apart(double_a().machine, depth) for depth in (0, 1)] == [False, True]
