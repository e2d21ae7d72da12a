from random import Random

from .version_resolver import VersionResolver


def three_packages():
    """ash needs a fig one or two versions newer, and fig needs the oak of its own number."""
    task = VersionResolver(1)
    task.generate(Random(0))
    task.packages, task.project = ["ash", "fig", "oak"], {"fig": (2, 3)}
    task.catalogue = {
        "ash": {number: {"fig": (min(5, number + 1), min(5, number + 2))} for number in range(1, 6)},
        "fig": {number: {"oak": (number, number)} for number in range(1, 6)},
        "oak": {number: {} for number in range(1, 6)},
    }
    task.known = {name: {} for name in task.packages}
    task.caps, task.newest, task.distance = {"ash": 5, "fig": 3, "oak": 5}, {"ash": 2, "fig": 3, "oak": 3}, 5
    return task


def test_an_inspection_shows_the_requirements():
    task = three_packages()
    assert task.inspect("ash", 2).text == "ash 2 needs fig 3-4."
    assert task.inspect("oak", 5).text == "oak 5 needs nothing."


def test_a_second_inspection_is_refused_but_repeats_the_answer():
    task = three_packages()
    task.inspect("ash", 2)
    outcome = task.inspect("ash", 2)
    assert outcome.kind == "refused"
    assert "ash 2 needs fig 3-4." in outcome.text


def test_any_valid_choice_wins_even_if_not_inspected():
    for versions in ([2, 3, 3], [1, 3, 3], [1, 2, 2]):
        assert three_packages().lock(versions).kind == "won"


def test_a_broken_requirement_loses_and_is_named():
    cases = (([3, 4, 4], "The project needs fig 2-3"), ([2, 2, 2], "ash 2 needs"), ([2, 3, 4], "fig 3 needs"))
    for versions, broken in cases:
        outcome = three_packages().lock(versions)
        assert outcome.kind == "lost"
        assert outcome.text.startswith(broken)


def test_a_lock_needs_one_version_for_each_package():
    assert [three_packages().lock(versions).kind for versions in ([2, 3], [2, 3, 3, 3])] == ["refused", "refused"]


def test_progress_counts_only_the_downgrades_proved_necessary():
    task = three_packages()
    steps = (("oak", 1), ("fig", 3), ("ash", 1), ("ash", 3))
    assert [task.inspect(*step).progress for step in steps] == [0, 2 / 5, 2 / 5, 1]
