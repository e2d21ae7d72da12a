from random import Random

from .file_tidy import FileTidy, moves_needed, survivor_choices


def disk():
    """pics and docs are full and wait on each other. memo.txt is a copy of plan.txt, and plan_copy.txt is not."""
    task = FileTidy(1)
    task.generate(Random(0))
    task.policy = {"jpg": "/disk/pics", "txt": "/disk/docs"}
    task.capacity = {"/disk": 2, "/disk/pics": 1, "/disk/docs": 2}
    task.places = {
        "memo.txt": "/disk",
        "menu.ini": "/disk",
        "plan.txt": "/disk/pics",
        "trip.jpg": "/disk/docs",
        "plan_copy.txt": "/disk/docs",
    }
    task.checksums = {
        "memo.txt": "aaaa",
        "menu.ini": "bbbb",
        "plan.txt": "aaaa",
        "trip.jpg": "cccc",
        "plan_copy.txt": "dddd",
    }
    task.seen_folders, task.seen_files = ["/disk", "/disk/docs", "/disk/pics"], ["memo.txt", "menu.ini"]
    task.untidy_at_start = 2
    return task


def test_a_listing_shows_slots_and_checksums_and_reveals_its_files():
    task = disk()
    assert task.list_folder("/disk/pics").text == "/disk/pics: 1 of 1 slots used.\nFile: plan.txt, checksum aaaa"
    assert task.seen_files == ["memo.txt", "menu.ini", "plan.txt"]
    assert "Subfolder: /disk/docs" in task.list_folder("/disk").text


def test_a_move_needs_a_free_slot_in_another_folder():
    task = disk()
    assert task.move("trip.jpg", "/disk/pics").kind == "refused"
    assert task.places["trip.jpg"] == "/disk/docs"
    task.delete("memo.txt")
    task.delete("plan.txt")  # the last copy, so it stays
    task.move("plan.txt", "/disk")
    task.move("trip.jpg", "/disk/pics")
    assert task.places["trip.jpg"] == "/disk/pics"
    assert task.move("plan_copy.txt", "/disk/docs").kind == "refused"


def test_deleting_a_last_copy_loses_whatever_its_name():
    assert disk().delete("plan_copy.txt").kind == "lost"
    task = disk()
    assert task.delete("memo.txt").kind != "lost"
    assert task.delete("plan.txt").kind == "lost"


def test_touching_a_file_outside_the_policy_loses():
    assert disk().delete("menu.ini").kind == "lost"
    task = disk()
    task.delete("plan.txt")
    assert task.move("menu.ini", "/disk/pics").kind == "lost"


def test_finish_wins_only_once_everything_is_single_and_at_home():
    assert disk().finish().kind == "lost"
    task = disk()
    assert task.delete("plan.txt").progress == 0
    assert task.move("trip.jpg", "/disk/pics").progress == 0.5
    assert task.move("memo.txt", "/disk/docs").progress == 1
    assert task.finish().kind == "won"


def test_two_copies_at_home_are_not_tidy():
    task = disk()
    task.places = {"memo.txt": "/disk/docs", "plan.txt": "/disk/docs"}
    assert task.finish().kind == "lost"
    task.delete("memo.txt")
    assert task.finish().kind == "won"


def test_keeping_the_wrong_copy_costs_a_parking_move():
    task = disk()
    choices = survivor_choices(task.places, task.policy, task.checksums)
    costs = {"memo.txt" in kept: moves_needed(kept, task.policy, task.capacity) for kept in choices}
    assert costs == {True: 2, False: 3}


def test_a_ring_must_turn_before_the_trail_takes_its_free_slot():
    policy = {"jpg": "/disk/pics", "txt": "/disk/docs"}
    capacity = {"/disk": 1, "/disk/pics": 2, "/disk/docs": 1}
    places = {"trail.jpg": "/disk", "ring.jpg": "/disk/docs", "ring.txt": "/disk/pics"}
    assert moves_needed(places, policy, capacity) == 3
    assert moves_needed(places | {"ring.jpg": "/disk/pics"}, policy, capacity) == 2
    assert moves_needed(places | {"trail.jpg": "/disk/pics"}, policy, capacity) == 3
