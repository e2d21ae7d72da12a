"""AccessAudit: choose a small cut in an inheritance graph, minding everything else that each link carries.

A directory is made of teams that share no group, each with one flagged user, so a careless repair has to be lucky in
all of them. A team's memberships are drawn first, and each user gets the forbidden permission from several groups. So
there are rival cuts of one size that take it from the flagged user alone. One is picked at random. Last, each group
gets one ordinary permission, shared so that this cut harms nobody while its rivals do: neither the shape of the
directory nor the number of grants tells them apart. The budget is the size of a smallest repair, and the turns allow a
look at every name.
"""

import re
from collections import Counter
from collections.abc import Generator
from functools import reduce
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


def greed_repairs(links: Links, needs: dict[str, int], user: str, forbidden: str, budget: int) -> bool:
    """Whether it is enough to cut the busiest harmless link each time, memberships first."""
    while True:
        above, below = Counter([forbidden]), Counter([user])  # routes that go on from and lead to a name
        for name in links:
            above[name] = sum(above[up] for up in links[name])
        if not above[user] or not budget:
            return not above[user]
        for name in reversed(links):
            for up in links[name]:
                below[up] += below[name]
        used = [(name, up) for name in links for up in links[name] if below[name] and above[up]]
        used.sort(key=lambda link: (-below[link[0]] * above[link[1]], link[1] == forbidden))
        if not (cut := next((link for link in used if not harmed(without(links, link), needs)), None)):
            return False
        links, budget = without(links, cut), budget - 1


class AccessAudit(Task):
    """Users and groups can be members of groups. A user holds every permission granted to any group above them,
    however deeply nested. Take the forbidden permission away from the flagged users, then close the audit. They must
    keep all their other permissions, and everyone else must keep all of theirs, including that one. Removals cannot
    be undone. You can name only what you have seen.
    """

    revision = 2
    levels = Levels(
        teams=(1, 1, 1, 1, 2, 2, 2, 3, 3, 4),
        traps=(0, 0, 0, 0, 0, 0, 0, 0, 0, 1),  # teams in which cutting the busiest harmless link loses
        users=(2, 2, 3, 3, 3, 3, 3, 3, 3, 3),  # from here to the rivals, in each team
        groups=(5, 6, 7, 9, 6, 7, 9, 6, 7, 6),
        depth=(2, 2, 2, 3, 2, 2, 3, 2, 2, 2),
        grants=(4, 4, 4, 4, 3, 4, 4, 3, 4, 3),  # of the forbidden permission
        shortcuts=(4, 5, 5, 6, 5, 5, 6, 5, 5, 5),
        cuts=(4, 4, 4, 4, 3, 4, 4, 3, 4, 3),  # the most that a repair may need
        rivals=(3, 3, 3, 3, 2, 3, 3, 2, 3, 2),  # cuts that would do as well, but for the ordinary permissions
        turns=(15, 16, 18, 22, 27, 31, 36, 42, 48, 56),
    )

    def generate(self, rng: Random) -> None:
        teams = self.level.teams
        users, groups = first_names(rng, teams * self.level.users), rng.sample(GROUPS, teams * self.level.groups)
        forbidden = rng.choice(PERMISSIONS)
        drawn = [
            self.draw_team(rng, users[team::teams], groups[team::teams], forbidden, team < self.level.traps)
            for team in range(teams)
        ]
        self.budget = sum(cuts for _, cuts in drawn)
        links = {name: sorted(parents) for team, _ in drawn for name, parents in team.items()}
        self.begin_audit(links, sorted(users), sorted(users[:teams]), forbidden)

    def draw_team(
        self, rng: Random, users: list[str], groups: list[str], forbidden: str, trap: bool
    ) -> tuple[Links, int]:
        """Its links, and the size of its smallest repair. The first user is the flagged one."""
        flagged = users[:1]
        ordinary = rng.sample([permission for permission in PERMISSIONS if permission != forbidden], len(groups))
        while True:
            links = self.draw_memberships(rng, users, groups)
            above = {user: set(groups_above(links, user)) for user in users}
            shared = {group for user in users[1:] for group in above[user]}
            sources = [group for group in groups if group in shared and group in above[users[0]]]
            granted = rng.sample(sources, min(self.level.grants, len(sources)))
            if len(granted) < self.level.grants or any(len(above[user] & set(granted)) < 2 for user in users):
                continue
            for group in granted:
                links[group].append(forbidden)
            cuts = self.draw_rivals(rng, links, needs_of(links, users, flagged, forbidden), forbidden)
            for cut in rng.sample(cuts, len(cuts)):
                sets = self.draw_sharers(rng, links, reduce(without, cut, links), users)
                grants = {group: [ordinary[index]] for index, sharers in enumerate(sets) for group in sharers}
                full = {name: links[name] + grants.get(name, []) for name in links}
                needs = needs_of(full, users, flagged, forbidden)
                if not all(harmed(reduce(without, rival, full), needs) for rival in cuts if rival != cut):
                    continue
                if trap and greed_repairs(full, needs, users[0], forbidden, len(cut)):
                    continue
                if len(smallest_repair(full, needs, flagged, forbidden)) == len(cut) > 1:
                    return full, len(cut)

    def draw_memberships(self, rng: Random, users: list[str], groups: list[str]) -> Links:
        """Layers in which every group has a member, and further links that may skip a layer."""
        layers = [users, *(groups[start :: self.level.depth] for start in range(self.level.depth))]
        links: Links = {name: [] for layer in reversed(layers) for name in layer}
        for lower, upper in pairwise(layers):
            members, parents = rng.sample(lower, len(lower)), rng.sample(upper, len(upper))
            for index in range(max(len(members), len(parents))):
                links[members[index % len(members)]].append(parents[index % len(parents)])
        pairs = [*pairwise(layers), *zip(layers, layers[2:], strict=False)]
        extras = [(name, up) for lower, upper in pairs for name in lower for up in upper if up not in links[name]]
        for name, up in rng.sample(extras, self.level.shortcuts):
            links[name].append(up)
        return links

    def draw_rivals(self, rng: Random, links: Links, needs: dict[str, int], forbidden: str) -> list[list[Link]]:
        """Enough different cuts of one size, or none if they do not turn up soon."""
        by_size: dict[int, list[list[Link]]] = {}
        patience = 2
        while patience:
            patience -= 1
            if (cut := self.draw_cut(rng, links, needs, forbidden)) and cut not in by_size.get(len(cut), []):
                by_size.setdefault(len(cut), []).append(cut)
                if len(by_size[len(cut)]) > self.level.rivals:
                    return by_size[len(cut)]
                patience += 3
        return []

    def draw_cut(self, rng: Random, links: Links, needs: dict[str, int], forbidden: str) -> list[Link]:
        """Cut random routes as high as can be, minding only the forbidden permission. Empty if it takes too many."""
        cut: list[Link] = []
        held = holdings(links)
        while exposed := [user for user, mask in needs.items() if held[user] != mask]:
            if len(cut) == self.level.cuts:
                return []
            route = [rng.choice(exposed)]
            while route[-1] != forbidden:
                route.append(rng.choice([up for up in links[route[-1]] if held[up]]))
            for name, up in reversed(list(pairwise(route))):
                held = holdings(rest := without(links, (name, up)))
                if all(held[user] >= mask for user, mask in needs.items()):
                    break
            if not rest[route[0]]:
                return []
            links = rest
            cut.append((name, up))
        return sorted(cut)

    def draw_sharers(self, rng: Random, links: Links, repaired: Links, users: list[str]) -> list[set[str]]:
        """The groups that grant each ordinary permission. A user who loses a group keeps another of its set."""
        sets = [{name} for name in rng.sample(list(links), len(links)) if name not in users]
        for user in users:
            kept = set(groups_above(repaired, user))
            for group in groups_above(links, user):
                if not (own := next(groups for groups in sets if group in groups)) & kept:
                    sets.remove(own)
                    rng.choice([groups for groups in sets if groups & kept]).update(own)
        return sets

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
    needs = needs_of(links, users, flagged, forbidden)
    for user in flagged:  # no two of them share a group
        for name, up in smallest_repair(links, needs, [user], forbidden):
            yield f"{'revoke' if up in BITS else 'remove'} {name} {up}"
    yield "close"
