import re
from random import Random

from .zebra import RELATIONS, Zebra, blank_grid, propagate, search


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


def test_a_search_finds_every_arrangement():
    groups = [["blue", "green", "red"]]
    found = search(blank_grid(groups), groups, groups[0], [("red", "2 houses from", "blue")], {})
    assert [[grid[value] for value in groups[0]] for grid in found if grid] == [[2, 4, 8], [8, 4, 2]]


def test_tangled_clues_leave_one_arrangement_that_propagation_does_not_find():
    for seed in range(3):
        task = Zebra(13)
        task.generate(Random(seed))
        lines = task.ask(task.topics[0]).text.splitlines()
        clues = [re.fullmatch(r"(\w+) is (.+?) (house \d|\w+)\.", line).groups() for line in lines]
        named = [value for value in task.topics if any(value in clue for clue in clues)]
        candidates = blank_grid(task.groups)
        (grid,) = filter(None, search(candidates, task.groups, named, clues, {}))
        assert all(grid[value] == 1 << task.house_of[value] for value in named)
        propagate(candidates, task.groups, clues)
        assert any(candidates[value] != grid[value] for value in named)
