"""ServiceTriage: follow an outage down to its causes, look back up for versions that fit, and restart in order.

Every instance can be won. The graph has no cycles, and all ranges for a service are drawn around one window of good
versions. Each fault takes a caller down, and that outage spreads up to the entry service, so a trail of failures leads
to every fault, and the lists of callers lead on to all that depends on it. The budget covers one log and one restart
for each of those services, which is enough when dependencies are restarted first.

Windows are drawn alike for sound and faulty services, and no running version is an end of its window, so only a
comparison tells them apart. A service above a fault has sound dependencies too, so the fault cannot be guessed.
Only the top of the window may be pinned, and any caller may set it. From level 4, some faults have theirs set by a
healthy caller, to which no failure leads.
"""

import re
from collections.abc import Generator
from graphlib import TopologicalSorter
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed, steps_from

Span = tuple[int, int]  # the lowest and the highest version accepted
NAMES = (
    "audit auth badge billing cache cart catalog chat config coupon email export feed geo image index invoice ledger "
    "locale map media metrics notify order payment price profile queue rating report search session ship stock tax "
    "upload video wallet archive avatar backup banner basket booking comment courier device digest fraud gateway "
    "inbox login mailer offer photo quota refund review router signup survey ticket token vault"
).split()


def shared_versions(spans: list[Span]) -> range:
    return range(max(low for low, _ in spans), min(high for _, high in spans) + 1)


class ServiceTriage(Task):
    """Get every service up, then close the incident. A service starts only when restarted, and only if all its
    dependencies are up at versions it accepts. A restart stops all that depends on the service, directly or not.

    A service is faulty if a caller did not accept its version at the outset. It is affected if it is faulty or depends
    on a faulty one, directly or not. Each faulty one needs the highest version that all its callers accept. You lose
    if you pin anything else, restart a service that is not affected, or close while any is down. The budget covers
    one log and one restart per affected service.
    """

    revision = 2
    levels = Levels(
        services=(6, 36),
        affected=(2, 3, 4, 6, 8, 10, 12, 14, 16, 18),
        faults=(1, 1, 1, 2, 2, 3, 3, 4, 4, 5),
        stacked=(0, 0, 0, 0, 1, 1, 1, 2, 2, 3),  # faults that lie above another fault
        narrowed=(0, 0, 0, 1, 1, 1, 1, 1, 2, 2),  # the fewest faults whose highest version a healthy caller sets
        callers=(1, 2, 2, 2, 2, 3, 3, 3, 4, 4),
        dependencies=(2, 2, 3, 3, 3, 3, 4, 4, 4, 4),
        choices=(5, 4, 3, 3, 3, 3, 3, 3, 3, 3),  # the fewest dependencies of a service above a fault
        flat=(1, 1, 0, 0, 0, 0, 0, 0, 0, 0),  # whether only the services above a fault have dependencies
        versions=(99,) * 10,
        spare=(0, 0, 1, 1, 1, 1, 1, 0, 0, 0),
        turns=(10, 55),
    ).up_to(20, services=64, affected=40, faults=13, stacked=10, narrowed=4, callers=6, dependencies=6, turns=115)

    def generate(self, rng: Random) -> None:
        level = self.level
        names = rng.sample(NAMES, level.services)  # a service depends only on later ones
        self.services = sorted(names)
        self.entry = names[0]
        self.affected = names[: level.affected]
        upper = names[: level.affected - level.faults + level.stacked]  # these have a fault beneath them
        self.faulty = self.affected[len(upper) :] + rng.sample(upper[1:], level.stacked)
        self.releases = range(1, level.versions + 1)
        self.pins: dict[str, int] = {}
        self.up: dict[str, bool] = {}
        while True:
            self.deploy(rng, self.draw_graph(rng, names, upper))
            for name in reversed(names):
                self.up[name] = self.blocker(name) is None
            outdated = [name for name in self.faulty if self.versions[name] < self.window(name)[0]]
            if len(unnoticed := [name for name in outdated if self.healthy_callers(name)]) >= level.narrowed:
                break
        for fault in rng.sample(unnoticed, level.narrowed):
            self.hand_over_ceiling(fault, rng.choice(self.healthy_callers(fault)))
        self.outage = [name for name in self.services if not self.up[name]]
        self.budget = 2 * level.affected + level.spare

    def draw_graph(self, rng: Random, names: list[str], upper: list[str]) -> dict[str, list[str]]:
        """Each service's dependencies. All lie beneath the entry, and only the upper ones call affected services."""
        level = self.level
        graph: dict[str, list[str]] = {name: [] for name in names}
        for index, name in enumerate(names[1:], 1):
            above = upper[:index] if name in self.affected or level.flat else names[:index]
            roomy = [caller for caller in above if len(graph[caller]) < level.dependencies] or above
            wanted = level.callers if name in self.faulty else rng.randint(1, min(2, level.callers))
            for caller in rng.sample(roomy, min(wanted, len(roomy))):
                graph[caller].append(name)
        for index, name in enumerate(upper):
            if not any(dependency in self.affected for dependency in graph[name]):
                graph[name].append(rng.choice(self.affected[index + 1 :]))
            sound = [other for other in names[level.affected :] if other not in graph[name]]
            graph[name] += rng.sample(sound, max(0, level.choices - len(graph[name])))
        return graph

    def deploy(self, rng: Random, graph: dict[str, list[str]]) -> None:
        """Draw versions and ranges. One caller sets the floor of a service's good window, and one its ceiling."""
        top = self.level.versions
        self.needs: dict[str, dict[str, Span]] = {name: {} for name in self.services}
        self.versions: dict[str, int] = {}
        for name in self.services:
            low = rng.randint(11, top - 16)
            high = low + rng.randint(2, 6)
            callers = [caller for caller in graph if name in graph[caller]]
            sets_floor, sets_ceiling = rng.choices(callers or [name], k=2)
            for caller in callers:
                floor = low if caller == sets_floor else low - rng.randint(1, 10)
                ceiling = high if caller == sets_ceiling else high + rng.randint(1, 10)
                self.needs[caller][name] = floor, ceiling
            wrong = [*range(low - 8, low), *range(high + 1, high + 9)]
            self.versions[name] = rng.choice(wrong) if name in self.faulty else rng.randint(low + 1, high - 1)

    def hand_over_ceiling(self, fault: str, caller: str) -> None:
        """Swap ceilings with the caller that has the lowest. The fault lies below them all, so no state changes."""
        strictest = min(self.callers_of(fault), key=lambda name: self.needs[name][fault][1])
        mine, theirs = self.needs[caller][fault], self.needs[strictest][fault]
        self.needs[caller][fault], self.needs[strictest][fault] = (mine[0], theirs[1]), (theirs[0], mine[1])

    def window(self, service: str) -> range:
        return shared_versions([self.needs[caller][service] for caller in self.callers_of(service)])

    def healthy_callers(self, service: str) -> list[str]:
        return [name for name in self.callers_of(service) if self.up[name] and name not in self.faulty]

    def callers_of(self, service: str) -> list[str]:
        return [name for name in self.services if service in self.needs[name]]

    def blocker(self, service: str) -> str | None:
        for name, (low, high) in self.needs[service].items():
            if not self.up[name] or not low <= self.versions[name] <= high:
                return name
        return None

    def need_line(self, service: str, dependency: str) -> str:
        low, high = self.needs[service][dependency]
        answer = f"found {self.versions[dependency]}" if self.up[dependency] else "no answer"
        return f"Needs {dependency} at versions {low}-{high}: {answer}."

    def recovered(self) -> float:
        return sum(self.up[name] for name in self.outage) / len(self.outage)

    def goal(self) -> str:
        return f"Services: {listed(self.services)}.\nVersions run from 1 to {self.level.versions}."

    def opening(self) -> str:
        return f"Alert: {self.entry} is down."

    @command("logs {service}", cost=1, service="services")
    def logs(self, service: str) -> Outcome:
        """See its state, version, callers and dependencies."""
        callers = self.callers_of(service)
        lines = [f"{service} is {'up' if self.up[service] else 'down'} at version {self.versions[service]}."]
        lines.append(f"Callers: {listed(callers)}." if callers else "No callers.")
        lines += [self.need_line(service, name) for name in self.needs[service]] or ["No dependencies."]
        return Outcome("\n".join(lines), self.recovered())

    @command("pin {service} {version}", service="services", version="releases")
    def pin(self, service: str, version: int) -> Outcome:
        """Set the version for its next restart."""
        if service not in self.faulty:
            return Outcome.lost(f"{service} was not faulty. You lose.")
        if version != self.window(service)[-1]:
            return Outcome.lost(f"{version} is not the highest version that all callers of {service} accept. You lose.")
        self.pins[service] = version
        return Outcome(f"{service} is pinned to version {version} for its next restart.", self.recovered())

    @command("restart {service}", cost=1, service="services")
    def restart(self, service: str) -> Outcome:
        """Apply its pin, if any, and try to start it."""
        if service not in self.affected:
            return Outcome.lost(f"{service} was not affected. You lose.")
        dependents = steps_from(self.callers_of(service), self.callers_of)
        stopped = sorted(name for name in dependents if self.up[name])
        self.up.update(dict.fromkeys(stopped, False))
        self.versions[service] = self.pins.pop(service, self.versions[service])
        blocker = self.blocker(service)
        self.up[service] = blocker is None
        state = f"down. {self.need_line(service, blocker)}" if blocker else f"up at version {self.versions[service]}."
        return Outcome(f"Stopped: {listed(stopped, empty='nothing else')}. {service} is {state}", self.recovered())

    @command("close")
    def close(self) -> Outcome:
        """End the incident."""
        if down := [name for name in self.services if not self.up[name]]:
            return Outcome.lost(f"Still down: {listed(down)}. You lose.")
        return Outcome.won("Every service is up. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    affected = re.findall(r"Alert: (\w+) is down", opening)
    versions: dict[str, int] = {}
    needs: dict[str, dict[str, Span]] = {}
    for service in affected:  # the list grows as the logs are read
        log = yield f"logs {service}"
        versions[service], needs[service] = int(re.findall(r"at version (\d+)", log)[0]), {}
        leads = re.findall(r"\w+", "".join(re.findall(r"Callers: (.*)", log)))
        for name, low, high, found in re.findall(r"Needs (\w+) at versions (\d+)-(\d+): (?:found (\d+))?", log):
            needs[service][name] = int(low), int(high)
            if not found or not int(low) <= int(found) <= int(high):
                leads.append(name)
        affected += [name for name in leads if name not in affected]
    graph = {service: [name for name in needs[service] if name in needs] for service in affected}
    for service in TopologicalSorter(graph).static_order():
        spans = [accepted[service] for accepted in needs.values() if service in accepted]
        if spans and versions[service] not in shared_versions(spans):
            yield f"pin {service} {shared_versions(spans)[-1]}"
        yield f"restart {service}"
    yield "close"
