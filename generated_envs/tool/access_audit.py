"""AccessAudit: cut every route to a permission in an inheritance graph, minding what else each link carries.

A directory is made of teams that share no group, each with one flagged user. A source is a group that grants the
forbidden permission, and the budget is one cut for each: revoke the grant, or detach the flagged user. Each colleague
needs one of their own sources to keep its grant. Each ordinary permission of a source is granted by just one other
source, so the flagged user cannot leave both. Every such cut is harmless alone, and exactly one combination is.

Nothing is planted: a team is drawn again until it has one repair. All its sources have the same numbers of members and
of grants, so no count tells a source to leave from a source to revoke. In woven teams, leaving any source rules out
exactly one source of each other colleague, so looking one move ahead tells nothing either. The turns allow a look at
every name.
"""

import re
from collections.abc import Generator, Iterator
from graphlib import TopologicalSorter
from itertools import combinations, islice, pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names, listed, steps_from

Link = tuple[str, str]  # a member and its group, or a group and a permission granted to it
Links = dict[str, list[str]]  # what is directly above each name; every group comes before its members
GROUPS = (
    "amber aspen basalt birch canyon cedar comet coral delta dune ember fern fjord flint glacier grove harbor "
    "heron indigo jade juniper kestrel lagoon lotus maple meadow nova onyx orchid pearl prairie quartz raven "
    "reef slate spruce summit tundra umber vega willow xenon yarrow zinc"
).split()
PERMISSIONS = (
    "admin alerts archive assets backup badges billing blog build calendar catalog chat console contracts deploy "
    "dns drafts email expenses export firewall forms forum hiring import invoices keys leads licenses logs maps "
    "metrics orders payroll phones photos pricing printers publish queues quotas refunds reports reviews secrets "
    "shipping storage surveys taxes tickets travel uploads vendors vpn wiki"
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


def top_down(links: Links) -> Links:
    return {name: links[name] for name in TopologicalSorter(links).static_order() if name in links}


def ways_to_leave(options: list[list[str]], grants: dict[str, int]) -> Iterator[list[str]]:
    """Each way to pick one source from every list so that no two picks share an ordinary permission."""
    if not options:
        yield []
        return
    fewest, *rest = sorted(options, key=len)
    for source in fewest:
        left = [[other for other in sources if not grants[other] & grants[source]] for sources in rest]
        for others in ways_to_leave(left, grants):
            yield [source, *others]


class AccessAudit(Task):
    """Users and groups can be members of groups. A user holds every permission granted to any group above them,
    however deeply nested. Take the forbidden permission away from the flagged users, then close the audit. They must
    keep all their other permissions, and everyone else must keep all of theirs, including that one. Removals cannot
    be undone. You can name only what you have seen.
    """

    revision = 2
    levels = Levels(
        teams=(1, 1, 1, 1, 1, 2, 2, 2, 2, 2),
        colleagues=(3, 3, 4, 5, 4, 3, 4, 4, 5, 6),  # from here to the nests, in each team
        sources=(7, 7, 9, 11, 12, 7, 9, 12, 15, 18),
        rings=(1, 1, 1, 1, 2, 1, 1, 2, 0, 0),  # of sources whose neighbours share a permission; 0 for a woven team
        nests=(0, 1, 2, 2, 3, 3, 3, 3, 4, 4),  # groups between the users and the sources
        turns=(22, 23, 29, 34, 36, 47, 57, 69, 85, 99),
    )

    def generate(self, rng: Random) -> None:
        teams = self.level.teams
        users = first_names(rng, teams * (1 + self.level.colleagues))
        groups = rng.sample(GROUPS, teams * (self.level.sources + self.level.nests))
        forbidden = rng.choice(PERMISSIONS)
        drawn = [self.draw_team(rng, users[team::teams], groups[team::teams], forbidden) for team in range(teams)]
        self.budget = teams * self.level.sources
        links = {name: sorted(parents) for team in drawn for name, parents in team.items()}
        self.begin_audit(top_down(links), sorted(users), sorted(users[:teams]), forbidden)

    def draw_team(self, rng: Random, users: list[str], groups: list[str], forbidden: str) -> Links:
        """The first user is the flagged one, and is below every source. The colleagues divide the sources up."""
        sources, nests = groups[: self.level.sources], groups[self.level.sources :]
        shares = [sources[start :: self.level.colleagues] for start in range(self.level.colleagues)]
        ordinary = [name for name in rng.sample(PERMISSIONS, len(PERMISSIONS)) if name != forbidden]
        links: Links = {source: [forbidden] for source in sources}
        for pair in self.draw_pairs(rng, sources, shares):
            permission = ordinary.pop()
            for source in pair:
                links[source].append(permission)
        links |= dict(zip(users, [sources, *shares], strict=True))
        for nest in nests:
            member = rng.choice([users[0], rng.choice(users[1:])])
            moved = rng.sample(links[member], (len(links[member]) + 1) // 2)
            links[member] = [nest, *(up for up in links[member] if up not in moved)]
            links[nest] = [*moved, ordinary.pop()]  # granted nowhere else in the team, so nobody can leave a nest
        return links

    def draw_pairs(self, rng: Random, sources: list[str], shares: list[list[str]]) -> list[tuple[str, str]]:
        """The sources that share each ordinary permission, such that the team has exactly one repair."""
        while True:
            pairs: list[tuple[str, str]] = []
            for _ in range(self.level.rings):
                ring = rng.sample(sources, len(sources))
                pairs += pairwise([*ring, ring[0]])
            if not self.level.rings:
                for ours, theirs in combinations(shares, 2):
                    pairs += zip(ours, rng.sample(theirs, len(theirs)), strict=True)
            grants = dict.fromkeys(sources, 0)
            for index, pair in enumerate(pairs):
                for source in pair:
                    grants[source] |= 1 << index
            if len(list(islice(ways_to_leave(shares, grants), 2))) == 1:
                return pairs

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
    links = top_down(found)
    grants = {name: mask & ~BITS[forbidden] for name, mask in holdings(links).items()}
    sources = {user: [group for group in groups_above(links, user) if forbidden in links[group]] for user in users}
    for user in flagged:  # no two of them share a group
        options = [sources[other] for other in others.split(", ") if set(sources[other]) & set(sources[user])]
        leave = next(ways_to_leave(options, grants))
        for member in [user, *groups_above(links, user)]:
            for group in links[member]:
                if group in sources[user]:
                    yield f"remove {member} {group}" if group in leave else f"revoke {group} {forbidden}"
    yield "close"
