"""AccessAudit: choose a small cut in an inheritance graph, minding everything else that each link carries.

The directory starts sound: only unflagged users hold the forbidden permission. Leaks then give it to the flagged ones,
and whatever else a leak would give anyone is also granted along a sound route. So deleting the leaks is always a valid
repair. The budget is the size of a smallest repair, and the turns allow a look at every user and group.

A directory is drawn again if too few cuts repair it or, at the higher levels, if cutting the busiest links with an eye
on the forbidden permission alone does.
"""

import re
from collections import Counter
from collections.abc import Generator
from graphlib import TopologicalSorter
from itertools import pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names, listed, steps_from

Link = tuple[str, str]  # a member and its group, or a group and a permission granted to it
Links = dict[str, list[str]]  # what is directly above each name; every group comes before its members
GROUPS = (
    "amber birch cedar delta ember fjord grove harbor indigo jade kestrel lotus maple "
    "nova onyx pearl quartz raven slate tundra umber vega willow xenon yarrow zinc"
).split()
PERMISSIONS = (
    "admin alerts archive backup billing build deploy email export hiring "
    "logs metrics payroll publish refunds reports secrets tickets vpn wiki"
).split()
BITS = {permission: 1 << index for index, permission in enumerate(PERMISSIONS)}


def holdings(links: Links) -> dict[str, int]:
    """The permissions that each name holds, as bit masks."""
    held = dict(BITS)
    for name, parents in links.items():
        mask = 0
        for parent in parents:
            mask |= held[parent]
        held[name] = mask
    return held


def needs_of(links: Links, users: list[str], flagged: list[str], forbidden: str) -> dict[str, int]:
    held = holdings(links)
    return {user: held[user] & ~BITS[forbidden] if user in flagged else held[user] for user in users}


def harmed(links: Links, needs: dict[str, int]) -> list[str]:
    held = holdings(links)
    return [user for user, mask in needs.items() if mask & ~held[user]]


def without(links: Links, link: Link) -> Links:
    return links | {link[0]: [parent for parent in links[link[0]] if parent != link[1]]}


def groups_above(links: Links, user: str) -> list[str]:
    reached = steps_from([user], lambda name: [parent for parent in links[name] if parent in links])
    return list(reached)[1:]


def smallest_repair(start: Links, needs: dict[str, int], flagged: list[str], forbidden: str) -> list[Link]:
    """Every route must be cut, so branch on the one with the fewest links that may still go."""

    def search(links: Links, kept: frozenset[Link], budget: int) -> list[Link] | None:
        best: dict[str, list[Link]] = {forbidden: []}
        for name, parents in links.items():
            if ways := [best[up] if (name, up) in kept else [(name, up), *best[up]] for up in parents if up in best]:
                best[name] = min(ways, key=len)
        routes = sorted((best[user] for user in flagged if user in best), key=len)
        if not routes or not budget:
            return None if routes else []
        for link in routes[0]:
            rest = without(links, link)
            if not harmed(rest, needs) and (others := search(rest, kept, budget - 1)) is not None:
                return [link, *others]
            kept |= {link}
        return None

    vital = frozenset((name, up) for name in start for up in start[name] if harmed(without(start, (name, up)), needs))
    size = 0
    while (repair := search(start, vital, size)) is None:
        size += 1
    return repair


class AccessAudit(Task):
    """Users and groups can be members of groups. A user holds every permission granted to any group above them,
    however deeply nested. Take the forbidden permission away from the flagged users, then close the audit. They must
    keep all their other permissions, and everyone else must keep all of theirs, including that one. Removals cannot
    be undone. You can name only what you have seen.
    """

    revision = 2
    levels = Levels(
        users=(2, 2, 3, 4, 4, 5, 6, 6, 7, 8),
        flagged=(1, 1, 1, 2, 2, 2, 2, 3, 3, 3),
        groups=(4, 6, 7, 9, 12, 14, 16, 19, 22, 26),
        depth=(2, 2, 3, 3, 3, 4, 4, 4, 5, 5),
        permissions=(4, 5, 6, 7, 9, 10, 12, 14, 16, 18),
        shortcuts=(1, 2, 3, 4, 6, 8, 10, 12, 15, 18),
        leaks=(2, 2, 3, 3, 4, 4, 5, 6, 6, 7),
        cuts=(2, 2, 3, 3, 3, 3, 4, 4, 4, 5),  # the fewest that a repair may need
        side_effects=(0, 0, 0, 0, 0, 0, 1, 1, 1, 1),  # whether ignoring the ordinary permissions must lose
        turns=(12, 14, 18, 22, 27, 31, 36, 42, 48, 56),
    )

    def generate(self, rng: Random) -> None:
        while True:
            self.draw_directory(rng)
            careless = self.careless_repair() if self.level.side_effects else None
            if careless is None or harmed(careless, self.needs):
                self.budget = len(smallest_repair(self.links, self.needs, self.flagged, self.forbidden))
                if self.budget >= self.level.cuts:
                    return

    def careless_repair(self) -> Links:
        """What is left after greedy cuts, busiest and highest first, that spare only the others' forbidden access."""
        links, bit = self.links, BITS[self.forbidden]
        needs = {user: mask & bit for user, mask in self.needs.items()}
        while True:
            above, below = Counter([self.forbidden]), Counter(self.flagged)  # routes that go on from and lead to a name
            for name in links:
                above[name] = sum(above[up] for up in links[name])
            for name in reversed(links):
                for up in links[name]:
                    below[up] += below[name]
            used = [(name, up) for name in links for up in links[name] if below[name] and above[up]]
            used.sort(key=lambda link: (-below[link[0]] * above[link[1]], link[1] != self.forbidden))
            if not (cut := next((link for link in used if not harmed(without(links, link), needs)), None)):
                return links
            links = without(links, cut)

    def draw_directory(self, rng: Random) -> None:
        level = self.level
        users, groups = first_names(rng, level.users), rng.sample(GROUPS, level.groups)
        forbidden, *ordinary = rng.sample(PERMISSIONS, level.permissions)
        flagged = users[: level.flagged]
        layers = [users, *(groups[start :: level.depth] for start in range(level.depth))]
        trusted = users[level.flagged :] + [group for layer in layers[1:] for group in layer[1::2]]
        sound = self.sound_directory(rng, layers, trusted, forbidden)
        for index, group in enumerate(rng.sample(groups, len(groups))):
            sound[group].append(ordinary[index % len(ordinary)])
        possible = [(name, up) for low, high in pairwise(layers) for name in low for up in high if up in trusted]
        possible += [(group, forbidden) for group in groups]
        leaks: Links = {name: [] for name in sound}
        for user in (flagged * level.leaks)[: level.leaks]:
            sources = [user, *groups_above(sound, user)]
            name, up = rng.choice([(name, up) for name, up in possible if name in sources and up not in leaks[name]])
            leaks[name].append(up)
        while True:
            links = {name: sorted(sound[name] + leaks[name]) for name in sound}
            before, after = holdings(sound), holdings(links)
            gains = [(user, gain) for user in users for gain in ordinary if BITS[gain] & after[user] & ~before[user]]
            if not gains:
                break
            user, gain = rng.choice(gains)
            sound[rng.choice(groups_above(sound, user))].append(gain)
        self.begin_audit(links, sorted(users), sorted(flagged), forbidden)

    def sound_directory(self, rng: Random, layers: list[list[str]], trusted: list[str], forbidden: str) -> Links:
        """Links under which exactly the trusted names hold the forbidden permission, and every group has a member."""
        links: Links = {name: [] for layer in reversed(layers) for name in layer}
        for lower, upper in pairwise(layers):
            for side in (True, False):
                members = [name for name in lower if (name in trusted) == side]
                parents = [name for name in rng.sample(upper, len(upper)) if (name in trusted) == side]
                for index in range(max(len(members), len(parents))):
                    links[members[index % len(members)]].append(parents[index % len(parents)])
        for group in layers[-1]:
            links[group] += [forbidden] if group in trusted else []
        extras = [(name, forbidden) for layer in layers[1:-1] for name in layer if name in trusted]
        for lower, upper in [*pairwise(layers), *zip(layers, layers[2:], strict=False)]:
            extras += [(name, up) for name in lower for up in upper if name in trusted or up not in trusted]
        for name, up in rng.sample([link for link in extras if link[1] not in links[link[0]]], self.level.shortcuts):
            links[name].append(up)
        return links

    def begin_audit(self, links: Links, users: list[str], flagged: list[str], forbidden: str) -> None:
        self.links, self.users, self.flagged, self.forbidden = links, users, flagged, forbidden
        self.needs = needs_of(links, users, flagged, forbidden)
        self.seen_names, self.seen_permissions = list(users), [forbidden]
        self.seen_groups: list[str] = []

    def goal(self) -> str:
        others = listed(user for user in self.users if user not in self.flagged)
        return f"Forbidden: {self.forbidden}. Flagged: {listed(self.flagged)}. Other users: {others}."

    def exposed(self) -> list[str]:
        held = holdings(self.links)
        return [user for user in self.flagged if held[user] & BITS[self.forbidden]]

    def share_repaired(self) -> float:
        return 0.0 if harmed(self.links, self.needs) else 1 - len(self.exposed()) / len(self.flagged)

    @command("inspect {name}", name="seen_names")
    def inspect(self, name: str) -> Outcome:
        """See the direct links of a user or a group."""
        parents = [up for up in self.links[name] if up in self.links]
        grants = [up for up in self.links[name] if up not in self.links]
        members = sorted(other for other in self.links if name in self.links[other])
        self.seen_names = sorted({*self.seen_names, *parents, *members})
        self.seen_groups = [other for other in self.seen_names if other not in self.users]
        self.seen_permissions = sorted({*self.seen_permissions, *grants})
        parts = {"Member of": parents} | ({} if name in self.users else {"Members": members, "Grants": grants})
        text = " ".join(f"{title}: {listed(names)}." for title, names in parts.items())
        return Outcome(f"{name}. {text}", self.share_repaired())

    @command("remove {member} {group}", cost=1, member="seen_names", group="seen_groups")
    def remove(self, member: str, group: str) -> Outcome:
        """End a direct membership of a user or a group."""
        if group not in self.links[member]:
            return Outcome.refused(f"{member} is not a direct member of {group}. Inspect it to see its members.")
        self.links = without(self.links, (member, group))
        return Outcome(f"{member} is no longer a direct member of {group}.", self.share_repaired())

    @command("revoke {group} {permission}", cost=1, group="seen_groups", permission="seen_permissions")
    def revoke(self, group: str, permission: str) -> Outcome:
        """Delete a direct grant."""
        if permission not in self.links[group]:
            return Outcome.refused(f"{group} has no direct grant of {permission}. Inspect it to see its grants.")
        self.links = without(self.links, (group, permission))
        return Outcome(f"{group} no longer has a direct grant of {permission}.", self.share_repaired())

    @command("close")
    def close(self) -> Outcome:
        """End the audit. The directory is then judged."""
        if victims := harmed(self.links, self.needs):
            return Outcome.lost(f"A needed permission was taken from {listed(victims)}. You lose.")
        if exposed := self.exposed():
            return Outcome.lost(f"{self.forbidden} is still held by {listed(exposed)}. You lose.")
        return Outcome.won("The directory is repaired. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    forbidden, suspects, others = re.findall(r"Forbidden: (\w+)\. Flagged: (.*?)\. Other users: (.*?)\.", opening)[0]
    flagged, users = suspects.split(", "), f"{suspects}, {others}".split(", ")
    found: Links = {}
    names = list(users)
    for name in names:
        parts = re.findall(r"(?:Member of|Grants): ([\w, ]+)\.", (yield f"inspect {name}"))
        found[name] = [up for part in parts for up in part.split(", ") if up != "none"]
        names += [up for up in found[name] if up not in BITS and up not in names]
    links = {name: found[name] for name in TopologicalSorter(found).static_order() if name in found}
    for name, up in smallest_repair(links, needs_of(links, users, flagged, forbidden), flagged, forbidden):
        yield f"{'revoke' if up in BITS else 'remove'} {name} {up}"
    yield "close"
