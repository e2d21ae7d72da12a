from random import Random

from .majority_proof import MajorityProof


def laid_out(kinds, *tested):
    task = MajorityProof(1)
    task.generate(Random(0))
    task.lay_out(kinds)
    for pair in tested:
        task.test(*pair.split())
    return task


def test_eight_tokens_get_ten_tests_and_the_slack():
    assert laid_out([0, 0, 0, 0, 1, 1, 2, 2]).budget == 13


def test_an_answer_tells_only_whether_the_kinds_match():
    task = laid_out([0, 0, 1, 2])
    assert task.test("1", "2").text == "Same: 1 and 2."
    assert task.test("4", "3").text == "Different: 4 and 3."
    assert task.test("2", "2").kind == "refused"


def test_a_chain_of_same_answers_proves_a_majority():
    assert laid_out([0, 0, 1, 0], "1 2", "2 4").majority(["4", "1", "2"]).kind == "won"


def test_a_difference_extends_to_tokens_proven_the_same():
    assert laid_out([0, 0, 1, 1], "1 3", "1 2", "3 4").pairs(["1", "4", "3", "2"]).kind == "won"


def test_a_true_claim_loses_without_proof():
    assert laid_out([0, 0, 1, 0], "1 2").majority(["1", "2", "4"]).kind == "lost"
    assert laid_out([0, 0, 1, 1], "1 3").pairs(["1", "3", "2", "4"]).kind == "lost"


def test_differences_do_not_chain():
    tested = ("1 2", "2 3", "3 4", "2 4")
    assert laid_out([0, 1, 2, 3], *tested).pairs(["1", "3", "2", "4"]).kind == "lost"
    assert laid_out([0, 1, 2, 3], *tested).pairs(["1", "2", "3", "4"]).kind == "won"


def test_malformed_claims_are_refused():
    task = laid_out([0, 0, 1, 1], "1 2", "1 3")
    assert task.majority(["1", "2"]).kind == "refused"
    assert task.majority(["1", "2", "2"]).kind == "refused"
    assert task.pairs(["1", "3"]).kind == "refused"
    assert task.pairs(["1", "3", "2", "3"]).kind == "refused"


def test_a_review_shows_only_what_is_proven():
    text = laid_out([0, 0, 1, 1], "3 2", "2 1").review().text
    assert "[1 2] [3] [4]." in text
    assert text.endswith(": 1 vs 3.")


def test_repeating_a_move_earns_nothing():
    task = laid_out([0, 0, 1, 0])
    reached = task.test("1", "2").progress
    assert reached == (1 / 3 + 1 / 2) / 2
    assert task.test("2", "1").progress == task.review().progress == reached
    assert reached < task.test("2", "3").progress < task.test("1", "4").progress == 1
