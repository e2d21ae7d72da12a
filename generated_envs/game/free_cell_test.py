from random import Random

from .free_cell import FreeCell, Layout


def deal(*columns):
    """A game with one cell, in which no card is home yet."""
    task = FreeCell(1)
    task.generate(Random(0))
    cards = " ".join(columns).split()
    aces = tuple(sorted(card for card in cards if card[1] == "1"))
    task.layout = Layout(tuple(tuple(column.split()) for column in columns), (), aces)
    task.deck_size, task.budget = len(cards), 5
    return task


def six_cards():
    return deal("h1 s2 h3", "s1 h2", "s3")


def test_cards_go_home_by_themselves_until_none_can():
    task = six_cards()
    outcome = task.stack("h2", "s3")
    assert outcome.text.startswith("Went home: s1.")
    assert outcome.progress == 1 / 6
    assert task.layout.columns == (("h1", "s2", "h3"), (), ("s3", "h2"))
    assert task.park("h3").kind == "won"


def test_only_a_free_card_moves_and_a_cell_holds_one():
    task = six_cards()
    assert task.park("s2").text == "s2 is not free. Free cards: h3 h2 s3."
    task.park("h3")
    assert [task.park(card).kind for card in ("h2", "h3")] == ["refused", "refused"]
    assert task.layout.cells == ("h3",)


def test_a_target_ends_a_column_and_is_one_higher_in_the_other_colour():
    task = six_cards()
    task.park("h3")
    before = task.layout
    for card, target in (("s2", "s3"), ("h2", "s2"), ("s3", "h2"), ("s2", "h3"), ("h2", "h2")):
        assert task.stack(card, target).kind == "refused"
    assert task.layout == before


def test_starting_needs_an_empty_column():
    task = six_cards()
    assert task.start("h3").kind == "refused"
    task.park("s3")
    task.start("h3")
    assert task.layout.columns == (("h1", "s2"), ("s1", "h2"), ("h3",))


def test_having_no_move_left_loses():
    assert deal("h1 h2 h3", "d1 d2 d3").park("h3").kind == "lost"


def test_the_last_move_of_the_budget_must_finish():
    task = six_cards()
    task.budget = 1
    assert task.stack("h2", "s3").kind == "lost"
    task = deal("h1 h2", "s1 s2", "")
    task.layout = Layout((("h1", "s2"), ("s1", "h2"), ()), (), ("h1", "s1"))
    task.budget = 1
    assert task.park("s2").kind == "won"


def test_careless_play_wins_only_where_its_favourite_command_does():
    task = deal("h1 h2", "d1 d2", "")
    assert task.wins_carelessly(Random(0), ("start", "park", "stack"), 2)
    assert not task.wins_carelessly(Random(0), ("start", "park", "stack"), 1)
