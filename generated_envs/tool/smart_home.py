"""SmartHome: schedule reversible switches with limited power, and clean up afterwards.

The scene is chosen among the states that a search reaches from the start without tripping the breaker, and the budget
is at least its true distance. The turns cover inspecting every device, spending the budget and confirming.
"""

import re
from collections.abc import Generator
from functools import lru_cache
from itertools import count
from random import Random
from typing import Literal, NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed, steps_from

NAMES = "alarm boiler camera dryer fan freezer grill heater kettle lamp oven pump radio router sauna washer".split()


class Device(NamedTuple):
    """A set of devices, such as those that are on, is an integer with a bit per device."""

    watts: int
    needs_on: int = 0
    needs_off: int = 0

    def unmet(self, state: int) -> int:
        return (self.needs_on & ~state) | (self.needs_off & state)


def load_of(devices: tuple[Device, ...], state: int) -> int:
    return sum(device.watts for index, device in enumerate(devices) if state >> index & 1)


@lru_cache(maxsize=64)
def distances(devices: tuple[Device, ...], limit: int, origin: int) -> dict[int, int]:
    """The fewest switches between `origin` and each state in reach. Switches can be undone, so it holds both ways."""
    loads = [0]
    for device in devices:
        loads += [load + device.watts for load in loads]
    checks = [(1 << index, needs_on | needs_off, needs_on) for index, (_, needs_on, needs_off) in enumerate(devices)]

    def switched(state: int) -> list[int]:
        unlocked = [state ^ bit for bit, watched, wanted in checks if state & watched == wanted]
        return [after for after in unlocked if loads[after] <= limit]

    return steps_from([origin], switched)


class SmartHome(Task):
    """Set the devices named in the scene as requested, leave every other device as it was at the start, then confirm.
    You may confirm only once, and must do so before your turns run out. A device can be switched, whether on or off,
    only while its interlock holds, such as "fan is on and oven is off". It keeps its state if the interlock later
    stops holding. If the devices that are on ever draw more than the power limit, the breaker trips and you lose.
    """

    levels = Levels(
        devices=(4, 4, 5, 6, 7, 8, 9, 10, 11, 11),
        conditions=(1, 1, 2, 2, 2, 2, 3, 3, 3, 3),
        on_at_start=(0, 0, 1, 1, 2, 2, 2, 3, 3, 3),
        scene_size=(1, 2, 2, 2, 3, 3, 3, 3, 3, 3),
        switches=(3, 5, 7, 9, 12, 14, 17, 20, 23, 26),
        tight_power=(0, 0, 1, 1, 1, 1, 1, 1, 1, 1),
        spare=(2, 2, 2, 2, 2, 2, 2, 2, 0, 0),  # a detour always takes an even number of switches
        turns=(14, 48),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.names = rng.sample(NAMES, level.devices)  # in the secret order of dependence
        self.sorted_names = sorted(self.names)
        for draws in count():
            self.start = sum(1 << index for index in rng.sample(range(level.devices), level.on_at_start))
            self.devices = tuple(self.random_device(rng, index) for index in range(level.devices))
            share = sum(device.watts for device in self.devices) * rng.uniform(0.4, 0.65)
            self.limit = max(50 * round(share / 50), load_of(self.devices, self.start))
            # Each failed draw lowers the demand a little, so that drawing ends soon.
            if self.choose_scene(rng, max(3, level.switches - 1 - draws * level.switches // 60)):
                break
        self.running = self.start
        self.budget = distances(self.devices, self.limit, self.start)[self.scene] + level.spare

    def random_device(self, rng: Random, index: int) -> Device:
        """Its interlock names devices just before it. One condition fails at the start, which makes long chains."""
        nearby = range(max(0, index - 3), index)
        extras = rng.sample(nearby, min(len(nearby), rng.randrange(self.level.conditions)))
        wanted = {other: rng.random() < 0.7 for other in extras}
        if index:
            helper = index - 2 if index > 1 and rng.random() < 0.15 else index - 1
            wanted[helper] = not (self.start >> helper & 1)
        needs_on = sum(1 << other for other, on in wanted.items() if on)
        needs_off = sum(1 << other for other, on in wanted.items() if not on)
        return Device(50 * rng.randint(2, 8), needs_on, needs_off)

    def choose_scene(self, rng: Random, fewest_switches: int) -> bool:
        """Look for a distant state that differs in few devices, and needs the help of another one."""
        changes = [
            state ^ self.start
            for state, distance in distances(self.devices, self.limit, self.start).items()
            if fewest_switches <= distance <= self.level.switches
            and (state ^ self.start).bit_count() <= self.level.scene_size
        ]
        rng.shuffle(changes)
        for changed in sorted(changes, key=int.bit_count)[:6]:
            self.scene = self.start ^ changed
            targets = [device for index, device in enumerate(self.devices) if changed >> index & 1]
            needs_help = any(device.unmet(self.start) & ~changed for device in targets)
            if needs_help and (not self.level.tight_power or self.naive_plan_overloads()):
                return True
        return False

    def naive_plan_overloads(self) -> bool:
        """Whether the breaker trips if each prerequisite is set up in turn, and nothing is shed to save power."""
        states = [self.start]

        def satisfy(demand: Device) -> None:
            while unmet := demand.unmet(states[-1]):
                last = unmet.bit_length() - 1
                satisfy(self.devices[last])
                states.append(states[-1] ^ (1 << last))

        satisfy(Device(0, self.scene, ~self.scene))
        return any(load_of(self.devices, state) > self.limit for state in states)

    def settings(self, members: int, state: int, link: str = " is ") -> list[str]:
        """Such as "fan is on", for each of some devices, in alphabetical order."""
        chosen = [(name, state >> index & 1) for index, name in enumerate(self.names) if members >> index & 1]
        return [f"{name}{link}{'on' if on else 'off'}" for name, on in sorted(chosen)]

    def goal(self) -> str:
        scene = listed(self.settings(self.start ^ self.scene, self.scene, " "))
        return f"Devices: {listed(self.sorted_names)}.\nPower limit: {self.limit} W.\nScene: {scene}."

    def opening(self) -> str:
        on = sorted(name for index, name in enumerate(self.names) if self.running >> index & 1)
        return f"On: {listed(on, empty='nothing')}. Load: {load_of(self.devices, self.running)} of {self.limit} W."

    def progress(self) -> float:
        to_scene = distances(self.devices, self.limit, self.scene)
        return max(0.0, 1 - to_scene[self.running] / to_scene[self.start])

    @command("inspect {device}", device="sorted_names")
    def inspect(self, device: str) -> Outcome:
        """See a device's state, wattage and interlock."""
        index = self.names.index(device)
        watts, needs_on, needs_off = self.devices[index]
        conditions = " and ".join(self.settings(needs_on | needs_off, needs_on))
        interlock = f"Switches only while {conditions}." if conditions else "No interlock."
        setting = "on" if self.running >> index & 1 else "off"
        return Outcome(f"{device}: {setting}, {watts} W. {interlock}", self.progress())

    @command("switch {device} {setting}", cost=1, device="sorted_names")
    def switch(self, device: str, setting: Literal["on", "off"]) -> Outcome:
        """Switch on a device that is off, or switch off one that is on."""
        index = self.names.index(device)
        if bool(self.running >> index & 1) == (setting == "on"):
            return Outcome.refused(f"The {device} is already {setting}. Switch it the other way, or switch another.")
        if unmet := self.devices[index].unmet(self.running):
            conditions = " and ".join(self.settings(unmet, ~self.running))
            return Outcome.refused(f"The {device} cannot be switched until {conditions}.")
        self.running ^= 1 << index
        if (load := load_of(self.devices, self.running)) > self.limit:
            return Outcome.lost(f"The load is {load} W, over the limit of {self.limit} W. The breaker trips. You lose.")
        return Outcome(self.opening(), self.progress())

    @command("confirm")
    def confirm(self) -> Outcome:
        """Finish. Every device is then judged."""
        if wrong := self.settings(self.running ^ self.scene, self.running):
            return Outcome.lost(f"Not as required: {listed(wrong)}. You lose.")
        return Outcome.won("The scene is set, and everything else is as it was. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    names = re.findall(r"Devices: (.*)\.", opening)[0].split(", ")
    limit = int(re.findall(r"Power limit: (\d+)", opening)[0])
    requested = dict(re.findall(r"(\w+) (on|off)", re.findall(r"Scene: (.*)", opening)[0]))
    devices: list[Device] = []
    state = scene = 0
    for index, name in enumerate(names):
        reply = yield f"inspect {name}"
        setting, watts = re.findall(r"(on|off), (\d+) W", reply)[0]
        needs_on = sum(1 << place for place, other in enumerate(names) if f" {other} is on" in reply)
        needs_off = sum(1 << place for place, other in enumerate(names) if f" {other} is off" in reply)
        devices.append(Device(int(watts), needs_on, needs_off))
        state |= int(setting == "on") << index
        scene |= int(requested.get(name, setting) == "on") << index
    to_scene = distances(tuple(devices), limit, scene)
    while state != scene:
        free = [place for place, device in enumerate(devices) if not device.unmet(state)]
        index = next(place for place in free if to_scene.get(state ^ (1 << place)) == to_scene[state] - 1)
        state ^= 1 << index
        yield f"switch {names[index]} {'on' if state >> index & 1 else 'off'}"
    yield "confirm"
