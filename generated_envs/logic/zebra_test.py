import re
from random import Random

from .zebra import RELATIONS, Zebra, blank_grid, propagate


def street():
    """From the left: red with the owl, blue with the cat, green with the fox."""
    task = Zebra(1)
    task.generate(Random(0))
    task.build_street({"colour": ["red", "blue", "green"], "pet": ["owl", "cat", "fox"]})
    return task


def test_the_goal_lists_the_values_alphabetically():
    assert street().goal() == "There are 3 houses.\nCategory colour: blue, green, red.\nCategory pet: cat, fox, owl."


def test_only_the_exact_grid_wins():
    assert street().answer("red blue green owl cat fox".split()).kind == "won"
    assert street().answer("red blue green cat owl fox".split()).kind == "lost"


def test_a_list_that_is_not_one_permutation_per_category_is_refused():
    for words in (
        "red blue green",
        "red red green owl cat fox",
        "owl cat fox red blue green",
        "red blue green owl cat fox fox",
    ):
        assert street().answer(words.split()).kind == "refused"


def test_clues_are_true_and_settle_the_topic():
    for topic in street().topics:
        task = street()
        for line in task.ask(topic).text.splitlines():
            first, relation, second = re.fullmatch(r"(\w+) is (.+?) (house \d|\w+)\.", line).groups()
            assert RELATIONS[relation](task.house_of[first], task.house_of[second])
        assert task.candidates[topic] == 1 << task.house_of[topic]


def test_a_settled_topic_gives_nothing_new():
    task = street()
    first, second = task.ask("cat"), task.ask("cat")
    assert second.text == "That topic is already settled."
    assert second.progress == first.progress > 0


def test_clues_combine_with_elimination():
    groups = [["blue", "green", "red"], ["cat", "fox", "owl"]]
    candidates = blank_grid(groups)
    propagate(candidates, groups, [("red", "directly left of", "cat"), ("cat", "somewhere left of", "green")])
    assert [candidates[value] for value in ("red", "blue", "green", "cat")] == [1 << 1, 1 << 2, 1 << 3, 1 << 2]
    assert candidates["fox"] == candidates["owl"] == (1 << 1) | (1 << 3)


def test_any_open_topics_settle_the_grid_within_the_budget():
    for level in (1, 4, 10):
        for seed in range(5):
            task, rng = Zebra(level), Random(seed)
            task.generate(rng)
            for _ in range(task.budget):
                if unsettled := task.open_among(task.topics):
                    assert len(task.ask(rng.choice(unsettled)).text) < 1500
            assert not task.open_among(task.topics)
