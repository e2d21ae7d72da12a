from random import Random

from .kinship import SHORT_QUESTIONS, Kinship, filed, follow


def three_families():
    """Nilo's mother Mara has a brother Bako, whose daughters are Kira and Vila. Nilo's father Omar is an outsider."""
    task = Kinship(1)
    task.generate(Random(0))
    task.records = {
        **filed((("Tovi",), ("Lena",), ("Bako",), ("Mara", "Sefi"))),
        **filed((("Bako",), ("Runa",), ("Dino",), ("Kira", "Vila"))),
        **filed((("Omar",), ("Mara",), ("Nilo",), ())),
    }
    task.start, task.seen = "Nilo", ["Nilo"]
    task.words, task.relatives = ["uncles", "daughters"], ["Kira", "Vila"]
    task.needed = {("marriage", "Omar"), ("birth", "Omar"), ("marriage", "Tovi"), ("marriage", "Bako")}
    return task


def test_the_goal_defines_its_compound_words():
    assert three_families().goal() == "Find: Nilo's uncles' daughters.\nuncles = parents' brothers."


def test_a_record_shows_the_family_and_makes_its_names_usable():
    task = three_families()
    assert task.birth("Nilo").text == "Husband: Omar. Wife: Mara. Sons: Nilo. Daughters: none."
    assert task.seen == ["Mara", "Nilo", "Omar"]
    assert task.birth("Omar").text == "Omar has no parents or siblings."
    assert task.marriage("Nilo").text == "Nilo has no spouse or children."


def test_one_record_counts_once_however_it_is_reached():
    task = three_families()
    first, second, third = task.birth("Mara"), task.birth("Sefi"), task.marriage("Lena")
    assert first.text == second.text == third.text
    assert first.progress == second.progress == third.progress == 1 / 4
    assert task.marriage("Sefi").progress == 1 / 4
    assert task.marriage("Bako").progress == 2 / 4


def test_each_word_applies_to_everyone_reached_so_far():
    records = three_families().records
    assert follow(["Nilo"], ["uncles", "daughters"], records)[0] == ["Kira", "Vila"]
    assert follow(["Nilo"], ["cousins"], records)[0] == ["Dino", "Kira", "Vila"]
    assert follow(["Runa"], ["sisters-in-law"], records)[0] == ["Mara", "Sefi"]
    assert follow(["Mara"], ["sisters-in-law"], records)[0] == ["Runa"]


def test_nobody_is_their_own_sibling_but_may_be_a_siblings_sibling():
    records = three_families().records
    assert follow(["Mara"], ["sisters"], records)[0] == ["Sefi"]
    assert follow(["Mara"], ["brothers", "sisters"], records)[0] == ["Mara", "Sefi"]


def test_only_the_exact_set_wins():
    assert three_families().answer(["Vila", "Kira", "Vila"]).kind == "won"
    assert three_families().answer(["Kira"]).kind == "lost"
    assert three_families().answer(["Kira", "Vila", "Dino"]).kind == "lost"


def test_every_question_of_two_words_has_its_own_answer_and_the_same_budget():
    for seed in range(20):
        task = Kinship(1)
        task.generate(Random(seed))
        answers = {tuple(follow([task.start], list(words), task.records)[0]) for words in SHORT_QUESTIONS}
        assert len(answers - {()}) == len(SHORT_QUESTIONS)
        assert len(task.needed) < task.budget == 4
