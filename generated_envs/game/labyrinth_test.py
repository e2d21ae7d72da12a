from random import Random

from generated_envs.game.labyrinth import Door, Labyrinth, luck


def three_rooms():
    """West to east: the key, the start, and behind a red lock the exit. North of the start is a trap."""
    task = Labyrinth()
    task.generate(Random(0))
    task.deadly, task.here, task.exit, task.visited = ["moon"], (0, 0), (1, 0), {(0, 0)}
    task.names = {(-1, 0): "k", (0, 0): "s", (1, 0): "x"}
    task.lying = {(-1, 0): ["red"], (0, 0): [], (1, 0): []}
    task.lasts = {"red": 2}
    gate = Door("fish", "red")
    task.doors = {
        (-1, 0): {"east": Door("sun")},
        (0, 0): {"north": Door("moon"), "east": gate, "west": Door("sun")},
        (1, 0): {"west": gate},
    }
    return task


def test_a_room_shows_its_doors_and_keys():
    task = three_rooms()
    assert task.opening() == "Room s. Doors: north (moon), east (fish, red lock), west (sun)."
    assert task.go("west").text == "Room k. Doors: east (sun). A red key lies here, good for 2 moves."
    assert task.take("red").text == "Room k. Doors: east (sun). Your key: red. Moves left: 2."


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


def test_a_wrong_step_with_a_key_loses():
    task = three_rooms()
    task.go("west")
    task.take("red")
    assert task.go("east").text.endswith("Moves left: 1.")
    assert task.go("west").text == "The red key crumbles. You lose."


def test_an_opened_door_stays_open():
    task = three_rooms()
    task.exit = (2, 0)
    task.go("west")
    task.take("red")
    task.go("east")
    assert task.go("east").text == "Room x. Doors: west (fish)."
    assert task.go("west").kind == "played"


def test_a_fork_halves_the_luck_of_a_walker_without_a_compass():
    links = {(0, 0): [(1, 0)], (1, 0): [(0, 0), (2, 0), (1, 1)], (2, 0): [(1, 0)], (1, 1): [(1, 0)]}
    steps = {(2, 0): 0, (1, 0): 1, (0, 0): 2, (1, 1): 2}
    assert (luck(links, steps, (0, 0)), luck(links, steps, (0, 0), compass=True)) == (0.5, 1)
