from random import Random

from generated_envs.game.labyrinth import Door, Labyrinth


def three_rooms():
    """West to east: the key, the start, and behind a red lock the exit. North of the start is a trap."""
    task = Labyrinth()
    task.generate(Random(0))
    task.deadly, task.here, task.exit, task.visited = ["moon"], (0, 0), (1, 0), {(0, 0)}
    task.names = {(-1, 0): "k", (0, 0): "s", (1, 0): "x"}
    task.lying = {(-1, 0): ["red"], (0, 0): [], (1, 0): []}
    task.doors = {
        (-1, 0): {"east": Door("sun")},
        (0, 0): {"north": Door("moon"), "east": Door("fish", "red"), "west": Door("sun")},
        (1, 0): {"west": Door("fish", "red")},
    }
    return task


def test_a_room_shows_its_doors_and_keys():
    task = three_rooms()
    assert task.opening() == "Room s. Doors: north (moon), east (fish, red lock), west (sun)."
    assert task.go("west").text == "Room k. Doors: east (sun). A red key lies here."
    assert task.take("red").text == "Room k. Doors: east (sun). Your keys: red."


def test_a_lock_needs_its_key_in_hand():
    task = three_rooms()
    task.go("west")
    task.go("east")
    assert task.go("east").kind == "refused"
    assert task.here == (0, 0)
    task.go("west")
    task.take("red")
    task.go("east")
    assert task.go("east").kind == "won"


def test_a_trap_loses():
    assert three_rooms().go("north").kind == "lost"
