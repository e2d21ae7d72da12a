"""SpanningTree: keep a cheapest tree up to date while links appear and break.

Prices differ, so the cheapest tree is unique and all correct players meet the same loops and gaps. The right move is
the dearest link on the loop, or the cheapest spare across the gap, and a knockout finds it among k candidates in k - 1
comparisons. The generator plays the events forward and puts that many into the budget for each.
"""

import re
from collections.abc import Generator, Iterable
from itertools import combinations, pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import cheapest_first, labels


def link_name(towns: Iterable[str]) -> str:
    return "".join(sorted(towns))


def cheapest_tree(by_price: list[str]) -> set[str]:
    """Kruskal's tree of links that are listed cheapest first."""
    group = {town: town for link in by_price for town in link}
    tree = set()
    for link in by_price:
        kept, merged = group[link[0]], group[link[1]]
        if kept != merged:
            tree.add(link)
            group = {town: kept if name == merged else name for town, name in group.items()}
    return tree


def loops(tree: set[str], outside: Iterable[str]) -> dict[str, list[str]]:
    """The loop that each link outside the tree would close, with that link last."""
    routes = cheapest_first(min(tree)[0], lambda town: [(link.replace(town, ""), 1) for link in tree if town in link])
    from_root = {path[-1]: set(map(link_name, pairwise(path))) for _, path in routes}
    return {link: [*sorted(from_root[link[0]] ^ from_root[link[1]]), link] for link in sorted(outside)}


def crossings(tree: set[str], spares: set[str]) -> dict[str, list[str]]:
    """The spares that would cross the gap if each tree link broke."""
    closed = loops(tree, spares)
    return {link: [spare for spare, loop in closed.items() if link in loop] for link in sorted(tree)}


class SpanningTree(Task):
    """Two-way links join towns. Their prices are hidden, fixed and all different. A link is named by its two towns, in
    either order. The tree is the set of links that connects all towns at the lowest total price; the rest are spare.
    Keep it so through a series of events. When a new link joins the tree, drop one tree link, perhaps the new one.
    When a tree link breaks, it is gone for good: raise one spare. A drop or raise that does not leave the cheapest
    tree loses at once. Settle every event to win. All events share one budget.
    """

    levels = Levels(
        towns=(4, 5, 6, 7, 8, 10, 12, 14, 17, 20),
        spares=(1, 2, 3, 4, 5, 6, 7, 8, 10, 12),
        events=(3, 4, 5, 6, 7, 8, 10, 12, 14, 16),
        fewest_candidates=(2, 2, 2, 2, 2, 2, 3, 3, 3, 3),
        most_candidates=(4, 4, 4, 5, 5, 5, 5, 6, 6, 6),
        dependent_events=(0, 1, 1, 2, 3, 4, 6, 7, 9, 11),
        slack=(2, 2, 2, 2, 1, 1, 1, 0, 0, 0),
        turns=(16, 22, 26, 36, 42, 46, 56, 78, 90, 100),
    ).up_to(
        20,
        towns=26,  # a town is one letter
        spares=26,
        events=28,
        fewest_candidates=6,
        most_candidates=10,
        dependent_events=24,
        turns=(130, 138, 148, 176, 188, 196, 228, 244, 276, 290),
    )

    def generate(self, rng: Random) -> None:
        while True:
            towns = labels(rng, self.level.towns)
            self.towns = sorted(towns)
            pairs = [link_name(pair) for pair in combinations(self.towns, 2)]
            links = [link_name((towns[index], rng.choice(towns[:index]))) for index in range(1, len(towns))]
            links += rng.sample([pair for pair in pairs if pair not in links], self.level.spares)
            rng.shuffle(links)
            self.by_price = links
            self.tree = cheapest_tree(links)
            self.spares = set(links) - self.tree
            self.events: list[tuple[str, str]] = []
            if self.plan_events(rng, set(pairs) - set(links)):
                break
        self.settled = 0
        start = f"Tree: {' '.join(sorted(self.tree))}.\nSpares: {' '.join(sorted(self.spares))}."
        self.first_view = f"{start}\n{self.begin_event()}"

    def plan_events(self, rng: Random, unused: set[str]) -> bool:
        """Draw the events, the new links' prices and the budget. Say whether they meet the level's limits."""
        level, tree, spares = self.level, self.tree, self.spares
        breaks = [1, *rng.sample(range(3, level.events), level.events // 2 - 1)]
        dependent = rng.sample(range(1, level.events), level.dependent_events)
        sizes = range(level.fewest_candidates, level.most_candidates + 1)
        comparisons, new_link_stays = 0, False
        for index in range(level.events):
            moved = (tree - self.tree) | (spares - self.spares)
            options = crossings(tree, spares) if index in breaks else loops(tree, unused)
            fitting = [
                link
                for link, candidates in options.items()
                if len(candidates) in sizes and (index not in dependent or moved.intersection(candidates))
            ]
            if not fitting:
                return False
            link = rng.choice(fitting)
            if index in breaks:
                right = min(options[link], key=self.by_price.index)
            else:
                unused.remove(link)
                self.price_new_link(rng, link, options[link][:-1])
                right = max(options[link], key=self.by_price.index)
                new_link_stays = new_link_stays or right != link
            self.events.append(("break" if index in breaks else "new", link))
            comparisons += len(options[link]) - 1
            tree, spares = tree ^ {link} ^ {right}, spares ^ {right}
        self.budget = comparisons + level.slack
        return new_link_stays

    def price_new_link(self, rng: Random, link: str, path: list[str]) -> None:
        """Every rank on the link's loop is equally likely."""
        bounds = [-1, *sorted(self.by_price.index(other) for other in path), len(self.by_price)]
        rank = rng.randrange(len(path) + 1)
        self.by_price.insert(rng.randint(bounds[rank] + 1, bounds[rank + 1]), link)

    def goal(self) -> str:
        return f"Towns: {' '.join(self.towns)}. There are {len(self.events)} events."

    def opening(self) -> str:
        return self.first_view

    def begin_event(self) -> str:
        self.pending, link = self.events[self.settled]
        self.tree ^= {link}
        news = f"new link {link} joins the tree" if self.pending == "new" else f"tree link {link} breaks"
        return f"Event {self.settled + 1} of {len(self.events)}: {news}."

    def settle(self, link: str, report: str) -> Outcome:
        """Move a link between the tree and the spares, and judge the result."""
        self.tree, self.spares = self.tree ^ {link}, self.spares ^ {link}
        existing = self.tree | self.spares
        if self.tree != cheapest_tree([other for other in self.by_price if other in existing]):
            return Outcome.lost("That does not leave the cheapest tree that connects all towns. You lose.")
        self.settled += 1
        if self.settled == len(self.events):
            return Outcome.won(f"{report} Every event is settled. You win.")
        return Outcome(f"{report} {self.begin_event()}", self.settled / len(self.events))

    def random_link(self, rng: Random) -> str:
        return rng.choice(sorted(self.tree | self.spares))

    @command("compare {first} {second}", cost=1, first=random_link, second=random_link)
    def compare(self, first: str, second: str) -> Outcome:
        """Learn which of two links, tree or spare, is cheaper."""
        pair = [link_name(first), link_name(second)]
        if pair[0] == pair[1] or not (self.tree | self.spares).issuperset(pair):
            return Outcome.refused("Compare two different links, each now in the tree or spare.")
        cheap, dear = sorted(pair, key=self.by_price.index)
        return Outcome(f"{cheap} is cheaper than {dear}.", self.settled / len(self.events))

    @command("drop {link}", link=random_link)
    def drop(self, link: str) -> Outcome:
        """Settle a new link: make a tree link spare."""
        link = link_name(link)
        if self.pending != "new":
            return Outcome.refused("A link has broken, so raise a spare instead.")
        if link not in self.tree:
            return Outcome.refused("Drop a link that is now in the tree, named by its two letters.")
        return self.settle(link, f"{link} is now spare.")

    @command("raise {link}", link=random_link)
    def raise_spare(self, link: str) -> Outcome:
        """Settle a break: move a spare into the tree."""
        link = link_name(link)
        if self.pending != "break":
            return Outcome.refused("A new link has joined, so drop a tree link instead.")
        if link not in self.spares:
            return Outcome.refused("Raise a link that is now spare, named by its two letters.")
        return self.settle(link, f"{link} is now in the tree.")


def solve(opening: str) -> Generator[str, str, None]:
    tree = set(re.findall(r"Tree: ([a-z ]+)\.", opening)[0].split())
    spares = set(re.findall(r"Spares: ([a-z ]+)\.", opening)[0].split())
    news = opening
    while event := re.search(r"Event \d+ of \d+: (new|tree) link (\w+)", news):
        is_new, link = event[1] == "new", event[2]
        chosen, *rivals = (loops(tree, [link]) if is_new else crossings(tree, spares))[link]
        for rival in rivals:
            reply = yield f"compare {chosen} {rival}"
            cheap, dear = (chosen, rival) if reply.startswith(f"{chosen} is cheaper") else (rival, chosen)
            chosen = dear if is_new else cheap
        tree, spares = tree ^ {link} ^ {chosen}, spares ^ {chosen}
        news = yield f"{'drop' if is_new else 'raise'} {chosen}"
