from random import Random

from generated_envs.logic.knights_knaves import KnightsKnaves, worlds_where


def island():
    task = KnightsKnaves()
    task.generate(Random(0))
    task.is_knight = {"Ann": True, "Bob": False, "Eve": True}
    task.households, task.witnesses = [["Bob", "Eve"]], ["Ann", "Bob", "Eve"]
    task.testimony = [{True: "Bob is a knave.", False: "Eve is a knave."}]
    return task


def test_a_false_implication_fixes_both_sides():
    sentence = ("If {} is a knight, then so is {}.", ["Ann", "Bob"])
    assert worlds_where([sentence], False, ["Ann", "Bob"]) == [{"Ann": True, "Bob": False}]
    assert len(worlds_where([sentence], True, ["Ann", "Bob"])) == 3


def test_two_counting_sentences_leave_one_world():
    sentences = [
        ("An odd number of {}, {} and {} are knights.", ["a", "b", "c"]),
        ("{} and {} are both knaves.", ["a", "c"]),
    ]
    assert worlds_where(sentences, True, ["a", "b", "c"]) == [{"a": False, "b": True, "c": False}]


def test_knights_tell_the_truth_knaves_lie_and_each_answers_once():
    task = island()
    assert task.ask("Ann", "Eve").text == "Ann says: Bob is a knave."
    assert task.ask("Bob", "Eve").text == "Bob says: Eve is a knave."
    assert task.ask("Eve", "Eve").kind == "refused"
    assert task.witnesses == ["Eve"]


def test_only_the_exact_set_of_knights_wins():
    assert island().knights(["Eve", "Ann"]).kind == "won"
    assert island().knights(["Ann"]).kind == "lost"
    assert island().knights(["Ann", "Bob", "Eve"]).kind == "lost"


def test_the_lowest_level_gives_only_one_kind_outright():
    for seed in range(30):
        task = KnightsKnaves(1)
        task.generate(Random(seed))
        for words in task.testimony[0].values():
            assert (words.count(" is a "), words.count(".")) == (1, 3)
