"""SmartHome: schedule reversible switches with limited power, and clean up afterwards.

The scene is chosen among the states that a search reaches from the start without tripping the breaker, and the budget
is its true distance. A scene that an aimless walk would often reach is passed over. At the first two levels, one device
watches all the others, and the task is to see which of its conditions fail. The turns cover inspecting every device,
spending the budget and confirming.

From level 8, some small appliances are on as well, which no interlock names. The limit is so tight that the heavier
half must be off at the peak, and the budget pays for no others. Their interlocks are drawn without regard to their
watts, so a plan that counts devices has to guess.
"""

import re
from collections.abc import Generator
from functools import cache, lru_cache
from heapq import heappop, heappush
from itertools import count
from random import Random
from typing import Literal, NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed, steps_from

NAMES = "alarm boiler camera dryer fan freezer grill heater kettle lamp oven pump radio router sauna washer".split()
MOST_LUCK = 3  # divided by the square of the switches, the greatest chance that an aimless walk may have


class Device(NamedTuple):
    """A set of devices, such as those that are on, is an integer with a bit per device."""

    watts: int
    needs_on: int = 0
    needs_off: int = 0

    def unmet(self, state: int) -> int:
        return (self.needs_on & ~state) | (self.needs_off & state)


def load_of(devices: tuple[Device, ...], state: int) -> int:
    return sum(device.watts for index, device in enumerate(devices) if state >> index & 1)


@lru_cache(maxsize=16)
def distances(devices: tuple[Device, ...], limit: int, origin: int) -> dict[int, int]:
    """The fewest switches between `origin` and each state in reach. Switches can be undone, so it holds both ways."""
    loads = [0]
    for device in devices:
        loads += [load + device.watts for load in loads]
    checks = [(1 << index, on | off, on) for index, (_, on, off) in enumerate(devices) if not on & off]

    def switched(state: int) -> list[int]:
        unlocked = [state ^ bit for bit, watched, wanted in checks if state & watched == wanted]
        return [after for after in unlocked if loads[after] <= limit]

    return steps_from([origin], switched)


def lowest_peaks(devices: tuple[Device, ...], origin: int) -> dict[int, int]:
    """The lowest power limit under which each state can be reached."""
    peaks = {origin: load_of(devices, origin)}
    frontier = [(peaks[origin], peaks[origin], origin)]
    while frontier:
        peak, load, state = heappop(frontier)
        for index, (watts, on, off) in enumerate(devices):
            if state & (on | off) == on and (after := state ^ 1 << index) not in peaks:
                changed = load + watts if after > state else load - watts
                peaks[after] = max(peak, changed)
                heappush(frontier, (peaks[after], changed, after))
    return peaks


class SmartHome(Task):
    """Set the devices named in the scene as requested, leave every other device as it was at the start, then confirm.
    You may confirm only once, and must do so before your turns run out. A device can be switched, whether on or off,
    only while its interlock holds, such as "fan is on and oven is off". It keeps its state if the interlock later
    stops holding. If the devices that are on ever draw more than the power limit, the breaker trips and you lose.
    """

    revision = 2
    levels = Levels(
        devices=(5, 5, 6, 7, 8, 9, 9, 8, 8, 8),
        appliances=(0, 0, 0, 0, 0, 0, 0, 3, 4, 5),  # further devices, which are there to be shed
        helpers=(1, 2, 0, 0, 0, 0, 0, 0, 0, 0),  # if not 0, the scene is one device with this many unmet conditions
        conditions=(4, 4, 2, 2, 2, 2, 3, 3, 3, 3),
        on_at_start=(0, 0, 1, 1, 2, 2, 2, 2, 2, 2),
        scene_size=(1, 1, 2, 2, 3, 3, 3, 3, 3, 3),
        switches=(3, 5, 7, 9, 12, 14, 17, 17, 19, 21),  # without those of the appliances
        turns=(14, 48),
    ).up_to(20, devices=11, on_at_start=3, scene_size=4, switches=50, turns=90)

    def generate(self, rng: Random) -> None:
        self.names = rng.sample(NAMES, self.level.devices + self.level.appliances)  # in the order of dependence
        self.sorted_names = sorted(self.names)
        if self.level.helpers:
            self.draw_one_interlock(rng)
        elif self.level.appliances:
            self.draw_crowded_home(rng)
        else:
            self.draw_chain(rng)
        self.running = self.start
        self.budget = distances(self.devices, self.limit, self.scene)[self.start]

    def draw_one_interlock(self, rng: Random) -> None:
        """Neither the start nor the interlock says by itself which conditions fail, and power is ample."""
        others = self.level.devices - 1
        self.start = rng.getrandbits(self.level.devices)
        self.scene = self.start ^ 1 << others
        wanted = self.start ^ sum(1 << index for index in rng.sample(range(others), self.level.helpers))
        watched = (1 << others) - 1
        target = Device(50 * rng.randint(2, 8), wanted & watched, ~wanted & watched)
        self.devices = (*(Device(50 * rng.randint(2, 8)) for _ in range(others)), target)
        self.limit = sum(device.watts for device in self.devices)

    def draw_chain(self, rng: Random) -> None:
        level = self.level
        for draws in count():
            self.start = sum(1 << index for index in rng.sample(range(level.devices), level.on_at_start))
            self.devices = tuple(self.random_device(rng, index) for index in range(level.devices))
            share = sum(device.watts for device in self.devices) * rng.uniform(0.4, 0.65)
            self.limit = max(50 * round(share / 50), load_of(self.devices, self.start))
            # Each failed draw lowers the demand a little, so that drawing ends soon.
            if self.choose_scene(rng, max(5, level.switches - 1 - draws * level.switches // 60)):
                return

    def draw_crowded_home(self, rng: Random) -> None:
        level = self.level
        for draws in count():
            watts = rng.sample(range(10, 100, 10), level.appliances)
            shed = sum(sorted(watts)[level.appliances // 2 :])
            self.start = sum(1 << index for index in rng.sample(range(level.devices), level.on_at_start))
            self.devices = tuple(self.random_device(rng, index) for index in range(level.devices))
            if not self.choose_tight_scene(rng, shed, level.switches - 2 - draws * level.switches // 60):
                continue
            # Each appliance unlocks near the start and near the scene, at a load that leaves room for all of them.
            ends = [distances(self.devices, self.limit - shed, end) for end in (self.start, self.scene)]
            nearby = [[state for state, steps in reach.items() if steps <= 4] for reach in ends]
            for each in watts:
                early, late = map(rng.choice, nearby)
                agreed = [1 << index for index in range(4) if not (early ^ late) >> index & 1]
                watched = sum(rng.sample(agreed, min(2, len(agreed))))
                self.devices += (Device(each, early & watched, ~early & watched),)
            appliances = (1 << len(self.devices)) - (1 << level.devices)
            self.start, self.scene = self.start | appliances, self.scene | appliances
            self.limit += sum(watts) - shed
            if distances(self.devices, self.limit, self.scene)[self.start] + len(self.devices) + 2 < level.turns:
                return

    def choose_tight_scene(self, rng: Random, headroom: int, fewest_switches: int) -> bool:
        """Look for a distant scene, under the lowest limit that reaches it, which must leave headroom at both ends."""
        peaks = lowest_peaks(self.devices, self.start)
        changes = [state ^ self.start for state, peak in peaks.items() if peak - headroom >= peaks[self.start]]
        deep = [changed for changed in changes if changed.bit_length() >= self.level.devices - 1]
        rng.shuffle(deep)
        for changed in sorted(deep, key=int.bit_count)[:3]:
            self.scene = self.start ^ changed
            self.limit = peaks[self.scene]
            if changed.bit_count() > self.level.scene_size or load_of(self.devices, self.scene) > self.limit - headroom:
                continue
            if fewest_switches <= distances(self.devices, self.limit, self.start)[self.scene] <= self.level.switches:
                return True
        return False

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
            if needs_help and self.naive_plan_overloads() and self.luck() <= MOST_LUCK / self.level.switches**2:
                return True
        return False

    def luck(self) -> float:
        """The chance of reaching the scene by random safe switches, each of which leads farther from the start."""
        steps = distances(self.devices, self.limit, self.start)

        def adjacent(state: int, step: int) -> list[int]:
            free = [state ^ 1 << index for index, device in enumerate(self.devices) if not device.unmet(state)]
            return [other for other in free if steps.get(other) == steps[state] + step]

        @cache
        def chance(state: int) -> float:
            return sum(chance(before) / len(adjacent(before, 1)) for before in adjacent(state, -1)) or 1.0

        return sum(map(chance, adjacent(self.scene, -1)))  # the last switch takes no luck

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
        if self.devices[index].unmet(self.running):
            return Outcome.refused(f"The interlock of the {device} does not hold. Inspect it to see what it needs.")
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
    running, load, limit, budget = re.findall(r"(?s)On: (.*?)\. Load: (\d+) of (\d+) W.*Budget: (\d+)", opening)[0]
    requested = re.findall(r"(\w+) o(?:n|ff)\b", re.findall(r"Scene: (.*)", opening)[0])

    def mask(members: list[str]) -> int:
        return sum(1 << place for place, name in enumerate(names) if name in members)

    state = mask(running.split(", "))
    scene = state ^ mask(requested)
    devices = [Device(0, 1, 1)] * len(names)  # an interlock that never holds stands in until the inspection
    unread, to_scene = list(names), {scene: 0}
    needed = state ^ scene
    while state not in to_scene or to_scene[state] > int(budget):
        for name in [name for name in unread if needed & mask([name])] or list(unread):
            reply = yield f"inspect {name}"
            on, off = (mask(re.findall(rf"(\w+) is {setting}", reply)) for setting in ("on", "off"))
            devices[names.index(name)] = device = Device(int(re.findall(r"(\d+) W", reply)[0]), on, off)
            needed |= device.unmet(state)
            unread.remove(name)
        if not needed & mask(unread):
            unread_load = int(load) - load_of(tuple(devices), state)
            to_scene = distances(tuple(devices), int(limit) - unread_load, scene)
    while state != scene:
        free = [place for place, device in enumerate(devices) if not device.unmet(state)]
        index = next(place for place in free if to_scene.get(state ^ (1 << place)) == to_scene[state] - 1)
        state ^= 1 << index
        yield f"switch {names[index]} {'on' if state >> index & 1 else 'off'}"
    yield "confirm"
