from random import Random

from .smart_home import Device, SmartHome, distances, lowest_peaks

FAN, HEATER, OVEN = 1, 2, 4


def small_home(*moves):
    """The oven is on and the heater is wanted, which switches only while the fan is on and the oven is off."""
    task = SmartHome(1)
    task.generate(Random(0))
    task.names, task.sorted_names = ["fan", "heater", "oven"], ["fan", "heater", "oven"]
    task.devices, task.limit = (Device(100), Device(300, FAN, OVEN), Device(400)), 700
    task.start, task.running, task.scene = OVEN, OVEN, OVEN | HEATER
    for move in moves:
        assert task.switch(*move.split()).kind not in ("refused", "lost")
    return task


def test_the_opening_and_inspections_show_the_home():
    task = small_home()
    assert task.goal() == "Devices: fan, heater, oven.\nPower limit: 700 W.\nScene: heater on."
    assert task.opening() == "On: oven. Load: 400 of 700 W."
    assert task.inspect("oven").text == "oven: on, 400 W. No interlock."
    assert task.inspect("heater").text == "heater: off, 300 W. Switches only while fan is on and oven is off."


def test_a_switch_is_refused_if_it_changes_nothing_or_its_interlock_fails():
    task = small_home("fan on")
    assert task.switch("fan", "on").kind == "refused"
    outcome = task.switch("heater", "on")
    assert outcome.kind == "refused"
    assert "oven" not in outcome.text
    assert task.running == FAN | OVEN


def test_a_device_keeps_its_state_and_needs_its_interlock_to_go_off_too():
    task = small_home("oven off", "fan on", "heater on")
    assert task.switch("fan", "off").text == "On: heater. Load: 300 of 700 W."
    assert task.switch("heater", "off").kind == "refused"


def test_the_breaker_trips_only_above_the_limit():
    assert small_home("oven off", "fan on", "heater on").switch("oven", "on").kind == "lost"
    task = small_home("oven off", "fan on", "heater on", "fan off")
    assert task.switch("oven", "on").text == "On: heater, oven. Load: 700 of 700 W."


def test_confirming_judges_every_device():
    assert small_home().confirm().kind == "lost"
    assert small_home("oven off", "fan on", "heater on", "fan off").confirm().kind == "lost"
    assert small_home("oven off", "fan on", "heater on", "fan off", "oven on").confirm().kind == "won"


def test_progress_follows_the_switches_still_needed():
    task = small_home()
    assert task.switch("oven", "off").progress == 1 - 4 / 5
    assert task.switch("oven", "on").progress == 0
    assert task.switch("oven", "off").progress == 1 - 4 / 5


def test_the_first_level_needs_one_helper_and_has_no_switch_to_spare():
    for seed in range(20):
        task = SmartHome(1)
        task.generate(Random(seed))
        assert task.devices[-1].unmet(task.start).bit_count() == 1
        assert task.budget == 3


def test_the_lowest_peak_counts_what_must_be_on_along_the_way():
    peaks = lowest_peaks(small_home().devices, 0)
    assert [peaks[state] for state in (FAN, HEATER, HEATER | OVEN)] == [100, 400, 700]


def test_at_level_ten_the_limit_is_the_lowest_that_works_with_two_appliances_on():
    for seed in range(3):
        task = SmartHome(10)
        task.generate(Random(seed))
        chain, appliances = task.devices[:8], task.devices[8:]
        room = task.limit - sum(sorted(device.watts for device in appliances)[:2])
        assert task.scene & 255 in distances(chain, room, task.start & 255)
        assert task.scene & 255 not in distances(chain, room - 1, task.start & 255)
