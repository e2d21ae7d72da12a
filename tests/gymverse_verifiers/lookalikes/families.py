"""For each original: a new skin, and two changes to its mechanic. The first four tuned the measure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Change:
    rules: str
    """A sentence that is added to the original's."""
    edits: dict[str, str]


@dataclass(frozen=True)
class Family:
    original: str
    nouns: str
    story: str
    """The rules in the new skin."""
    paraphrase: str
    """The rules in the old skin, in other words."""
    rewording: dict[str, str]
    easier: Change
    harder: Change


TUNING = (
    Family(
        "HiddenSort",
        r"item(?!s\()=bird lighter=meeker lightest=meekest light=meek heavier=bolder heavy=bold compare=overhear "
        r"weight=rank (?<!_)order=perch",
        "Parrots in a jungle keep a strict pecking order. Overhear two of them squabble to learn which is meeker, then "
        "perch them from the meekest to the boldest. There is no time to overhear every pair, and you perch them once.",
        "Identical-looking objects all differ in weight. With few pairwise comparisons, sort them lightest first.",
        {
            'f"{light} is lighter than {heavy}."': 'f"After a while {light} gives way, and {heavy} struts off."',
            'f"{item} is lighter"': 'f"After a while {item} "',
            "settled_pairs = sum(map(len, self.known_heavier.values()))": "settled_pairs = 0\n"
            "        for above in self.known_heavier.values():\n            settled_pairs += len(above)",
        },
        Change(
            "Each comparison also tells how many items lie between the two.",
            {
                'than {heavy}."': "than {heavy}, with {self.by_weight.index(heavy) - self.by_weight.index(light) - "
                '1} between."'
            },
        ),
        Change(
            "The scale is faulty: every second answer is the reverse of the truth.",
            {
                "        settled_pairs = sum": "        self.asked += 1\n        if self.asked % 2 == 0:\n"
                "            light, heavy = heavy, light\n        settled_pairs = sum",
                "self.items = sorted(self.by_weight)": "self.items, self.asked = sorted(self.by_weight), 0",
                "    ordered: list[str] = []": "    ordered: list[str] = []\n    lying = True",
                "            low, high = (low": "            lying = not lying\n            low, high = (low",
                'is lighter") else': 'is lighter") != lying else',
            },
        ),
    ),
    Family(
        "Mastermind",
        "code=potion guess=brew letter=herb exact=glowing misplaced=smoking",
        "A witch wants her secret potion, a row of herbs in which one may recur. After each brew the cauldron shows "
        "how "
        "many herbs glow, being right and rightly placed, and how many smoke, being right but out of turn. Find the "
        "potion before the firewood is gone.",
        "Crack a secret code of letters, which can repeat, within a few guesses. After a guess you learn how many "
        "letters are in the right place, and how many more are right but in the wrong place.",
        {
            '{exact} exact, {shared - exact} misplaced."': "I count {exact} exact and then {shared - exact} "
            'misplaced."',
            r"(\d+) exact, (\d+) misplaced": r"(\d+) exact and then (\d+) misplaced",
            "shared = len(code) - len(unmatched)": "shared = sum(min(code.count(x), self.code.count(x)) for x in "
            "set(code))",
            '            unmatched = unmatched.replace(letter, "", 1)\n': "",
        },
        Change(
            "Each answer also marks the places that are exact.",
            {
                "        progress = (exact": '        counts += " Marks: " + "".join("-+"[a == b] for a, b in '
                "zip(code, self.code))\n"
                "        progress = (exact"
            },
        ),
        Change(
            "After each wrong guess, the code's first letter moves to its end.",
            {
                "        progress = (exact": "        self.code = self.code[1:] + self.code[0]\n        progress = "
                "(exact",
                "    while True:\n        guess = best": "    for turn in range(99):\n        guess = best",
                'f"guess {guess}"': 'f"guess {guess[turn % len(guess) :]}{guess[: turn % len(guess)]}"',
            },
        ),
    ),
    Family(
        "ShortestPath",
        "town=star road=wormhole toll=fuel expand=survey route=jump travel=fly",
        "Stars are linked by one-way wormholes that each burn some fuel. Survey a star to chart the wormholes that "
        "leave "
        "it; your probes will not last for every star. Then file one flight plan over charted wormholes. It must burn "
        "the least fuel, and every star that is cheaper to reach than the goal must have been surveyed.",
        "Find the cheapest way between two towns on a map of one-way toll roads, which you uncover one town at a time "
        "on a tight budget. Explore all towns nearer than the destination, and then submit your route once.",
        {
            'f"Roads from {town}: {roads}."': 'f"The chart of {town} now shows these: {roads}."',
            "toll = sum(self.roads[here][there] for here, there in pairwise(towns))": "toll = 0\n"
            "        for at in range(1, len(towns)):\n            toll += self.roads[towns[at - 1]][towns[at]]",
        },
        Change(
            "Expanding a town also tells the lowest total toll from the start to it.",
            {'{roads}.", progress': '{roads}. Total: {self.totals.get(town)}.", progress'},
        ),
        Change(
            "Half of the roads are hidden until you inspect their town too.",
            {
                "for end, toll in self.roads[town].items())\n        progress": "for end, toll in "
                "list(self.roads[town].items())[::2])\n        progress",
                '    @command("route': '    @command("inspect {town}", town="seen")\n'
                "    def inspect(self, town: str) -> Outcome:\n"
                '        """See the hidden roads of an expanded town."""\n'
                "        if town not in self.expanded:\n"
                '            return Outcome.refused("Expand it first.")\n'
                '        return Outcome(", ".join(f"to {a} for {b}" for a, b in '
                'list(self.roads[town].items())[1::2]) + ".")\n\n'
                '    @command("route',
                "        roads[route[-1]] =": '        reply += yield f"inspect {route[-1]}"\n        '
                "roads[route[-1]] =",
                "turns=(8, 10, 12, 16, 19, 24, 29, 37, 46, 56)": "turns=(20, 120)",
            },
        ),
    ),
    Family(
        "TreeRebuild",
        "node=clerk parent=chief layer=floor distance=memo edge=desk tree=firm answer=chart",
        "A firm hides its chain of command. Clerk 1 leads it, and everyone else has one chief on the floor above, who "
        "leads two at most. Send a memo between two clerks to count the desks that it passes. Stamps are few. Then "
        "chart "
        "each clerk's chief, once and with no error.",
        "Recover a hidden binary tree whose layers you know, by asking how many edges lie between pairs of nodes. "
        "Questions are few, and you give the parent of every node in a single answer.",
        {
            "Nodes {first} and {second} are {edges} {'edge' if edges == 1 else 'edges'} apart.": "From {first} to "
            "{second} there are {edges} edge(s).",
            "upper, lower = sorted((first, second))": "upper = min(first, second)\n        lower = max(first, second)",
        },
        Change(
            "You may also ask, for free, how many children a node has.",
            {
                '    @command("answer': '    @command("children {node}", node="nodes")\n'
                "    def children(self, node: int) -> Outcome:\n"
                '        """Count the children of a node."""\n'
                '        return Outcome(f"It has {list(self.parents.values()).count(node)}.")\n\n'
                '    @command("answer'
            },
        ),
        Change(
            "The gauge is never reset, so it shows the sum of all the distances that you have measured.",
            {
                "        settled = sum": "        self.gauge = edges = self.gauge + edges\n        settled = sum",
                "        self.layers: list": "        self.gauge = 0\n        self.layers: list",
                "    parents: dict[int, int] = {}\n    for upper": "    parents: dict[int, int] = {}\n    gauge = "
                "0\n    for upper",
                "reply)[0])\n": "reply)[0]) - gauge\n                gauge += edges\n",
            },
        ),
    ),
)

REPORTED = (
    Family(
        "CounterfeitCoin",
        r"coin=rower fake=odd genuine=steady heavy=strong heavier=faster light=weak weigh=race \bpan=boat balance=tie",
        "One rower of a club is a little stronger or weaker than the rest, who are all alike. The coach's lists say "
        "what "
        "each might be. Race two crews of one size to see which boat is faster; the result is always the least helpful "
        "one. Name the odd rower, and whether strong or weak, once no other case is left.",
        "Among coins that look the same, one is counterfeit, and too heavy or too light. Use a two-pan balance a few "
        "times, against an adversary, and then say which coin it is and which way it is off.",
        {
            '"The pans balance."': '"Nobody can tell them apart at the line."',
            "others = [case for case in self.cases if case != (coin, kind)]": "others = list(self.cases)\n"
            "        if (coin, kind) in others:\n            others.remove((coin, kind))",
        },
        Change(
            "After each weighing you are told which coins may still be fake.",
            {"return Outcome(result, 1": 'return Outcome(f"{result} Suspects: {sorted(dict(self.cases))}", 1'},
        ),
        Change(
            "The balance turns round after each weighing, so that every second result has left and right swapped.",
            {
                "        self.weighings_done += 1": "        if self.weighings_done % 2:\n"
                "            result = {LEFT: RIGHT, RIGHT: LEFT}.get(result, result)\n        self.weighings_done += 1",
                "    while len(cases) > 1:": "    turned = False\n    while len(cases) > 1:",
                "        cases = by_result(cases, left": "        left, right = (right, left) if turned else (left, "
                "right)\n"
                "        turned = not turned\n        cases = by_result(cases, left",
            },
        ),
    ),
    Family(
        "CausalGraph",
        "variable=pond arrow=pipe force=dye control=dam held=shut answer=draw experiment=trial",
        "Buried pipes carry water one way between ponds, and never in a circle. Pour dye into a pond, with others "
        "dammed "
        "if you like, and see which ponds change colour. The water clears after each trial. Draw every pipe, even one "
        "that runs beside a longer way round. You have one try.",
        "Discover a hidden acyclic causal graph. Switch one variable on, optionally clamp others off, and observe "
        "which "
        "turn on. Then list exactly the direct causal links, in one answer.",
        {
            "f\"On: {', '.join(sorted(on)) or 'none'}.\"": "f\"An hour passes. Stained: {', '.join(sorted(on)) or "
            "'none'}.\"",
            'r"On: ': 'r"Stained: ',
            "lit = on | {forced}": "lit = set(on)\n        lit.add(forced)",
        },
        Change(
            "Each experiment also tells how many arrows leave the forced variable.",
            {"or 'none'}.\", progress": "or 'none'}. Arrows: {sum(a[0] == forced for a in self.arrows)}.\", progress"},
        ),
        Change(
            "You may hold a variable off only after you have forced it on.",
            {
                "        self.ruled_out: set": "        self.studied: set[str] = set()\n        self.ruled_out: set",
                "        return self.experiment(variable, [])": "        self.studied.add(variable)\n"
                "        return self.experiment(variable, [])",
                "        return self.experiment(variable, held)": "        if not self.studied.issuperset(held):\n"
                '            return Outcome.refused("Force a variable before you hold it.")\n'
                "        return self.experiment(variable, held)",
            },
        ),
    ),
    Family(
        "LightsOut",
        r"lamp=gate switches=levers switch=lever press=pull \blit\b=open finish=heave notes=diary wir(?=e|ing)=chain",
        "Seal a castle by shutting every gate. Each lever is chained to some gates, which it opens if shut and "
        "shuts if "
        "open. Pull levers one at a time while your strength lasts, and they stay pulled. In the end you may heave on "
        "several at once, and then no gate may be open.",
        "Switches are wired to unknown sets of lamps, which they toggle. Try them singly to learn the wiring, and then "
        "press one set together that puts all the lights out.",
        {
            "return Outcome(self.opening(), self.half": 'return Outcome("Chains rattle. " + self.opening(), self.half',
            "return sum(1 << lamp for lamp in lamps)": "mask = 0\n    for lamp in lamps:\n        mask |= 2**lamp\n "
            "   return mask",
        },
        Change(
            "A press also lists the lamps that the switch toggles.",
            {
                "return Outcome(self.opening(), self": 'return Outcome(f"Toggled {spelled(self.wiring[switch])}. '
                '{self.opening()}", self'
            },
        ),
        Change(
            "A single press jams its switch, which can then be used only to finish.",
            {
                "        self.lit ^= self.wiring[switch]\n        self.tried = sorted": "        if switch in "
                "self.tried:\n"
                '            return Outcome.refused("It is jammed.")\n'
                "        self.lit ^= self.wiring[switch]\n        self.tried = sorted"
            },
        ),
    ),
    Family(
        "CacheEviction",
        r"page=spice job=meal cache=shelf evict=stow queue=menu \buses\b=recipes",
        "A cook makes meals in a set order, each as soon as its spices are on a small shelf, which is always full. "
        "When "
        "one is lacking, stow a spice that this meal does not need, and the lacking one takes its place. You see a few "
        "orders ahead. Serve them all with the fewest trips to the cellar.",
        "Manage a full cache for a queue of jobs, of which you see the next few. On each miss choose a page to evict. "
        "Finish the queue with no more evictions than the optimum.",
        {
            "Loaded {loaded} for {page}. {ran} {'job' if ran == 1 else 'jobs'} ran.": "You swap {page} for "
            "{loaded}, and serve {ran}.",
            "return [page for page in self.needed() if page not in self.cache]": "return sorted(set(self.needed()) "
            "- set(self.cache))",
        },
        Change(
            "Asking about a page also tells how many jobs away its next use is.",
            {
                '        return Outcome(f"{page} is needed by {kinds}."': "        ahead = [page in "
                "self.table[kind] for kind in self.queue[self.jobs_run :]] + [True]\n"
                '        return Outcome(f"{page} is needed by {kinds}, in {ahead.index(True)} jobs."'
            },
        ),
        Change(
            "The queue is shown from its far end to its near end, and the cache's pages are shown only at the start.",
            {
                "Cache: {' '.join(self.cache)}. Current": "Cache: {'x' if self.started else ' '.join(self.cache)}. "
                "Current",
                "        self.jobs_run = 0\n": "        self.jobs_run, self.started = 0, False\n",
                "        loaded, before =": "        self.started = True\n        loaded, before =",
                "later[: self.level.look_ahead])": "later[: self.level.look_ahead][::-1])",
                "    view = opening\n": '    view = opening\n    held = re.findall(r"Cache: ([a-z ]+)", '
                "view)[0].split()\n",
                "in cache.split() if": "in held if",
                "in upcoming.split() if": "in upcoming.split()[::-1] if",
                '        view = yield f"evict {used_latest(spare, jobs)}"': "        gone = used_latest(spare, jobs)\n"
                '        held[held.index(gone)] = re.findall(r", missing (\\w)", view)[0]\n'
                '        view = yield f"evict {gone}"',
            },
        ),
    ),
)

AFRESH_CHANGES = {
    "HiddenSort": Change(
        "An answer also tells how far apart the two are.",
        {'is the meeker one."': 'is the meeker one, by {abs(self.rank[one] - self.rank[two])}."'},
    ),
    "Mastermind": Change(
        "You are told only the sum of the two counts, and have four times as many guesses.",
        {
            "return glowing, (Counter(potion) & Counter(attempt)).total() - glowing": "return glowing, "
            "(Counter(potion) & Counter(attempt)).total()",
            "Glowing: {glowing}. Smoking: {smoking}.": "Sum: {smoking}.",
            "said)[:2]": "said)[:1]",
            "marks(potion, attempt) == seen": "marks(potion, attempt)[1:] == seen and potion != attempt",
            "self.level.herbs + 3": "4 * (self.level.herbs + 3)",
            "turns=(12, 14)": "turns=(48, 56)",
        },
    ),
    "ShortestPath": Change(
        "A route costs only as much as its dearest road.",
        {
            "self.cost[star] + fuel": "max(self.cost[star], fuel)",
            "burnt + self.holes[at][star]": "max(burnt, self.holes[at][star])",
            "burnt + int(fuel)": "max(burnt, int(fuel))",
        },
    ),
    "CounterfeitCoin": Change(
        "The balance tells only whether the pans are level.",
        {
            "return sign if crews.index(rower) < len(crews) / 2 else -sign": "return 1",
            "The first boat is faster.": "One boat is faster.",
            'rng.choice(["+", "-", "+-"])': 'rng.choice("+-")',
            "3 + len(self.left) // 12": "6",
        },
    ),
    "CausalGraph": Change(
        "You learn only how many variables turn on.",
        {
            '"Reached [" + " ".join(sorted(self.flow(pond, shut, []))) + "]"': 'f"Reached {len(self.flow(pond, '
            'shut, []))}."',
            "len(self.ponds) * (len(self.ponds) + 1) // 2": "len(self.ponds) ** 2",
            're.search(r"\\[(.*)\\]", said)[1].split()': '[] if "Reached 0" in said else sorted(set(ponds) - {pond})',
            'f"[{low}]" in said': '"Reached 1" in said',
        },
    ),
    "LightsOut": Change(
        "A single press only shows its effect, and is then undone.",
        {
            "        self.ajar.symmetric_difference_update(self.chains[lever])\n"
            '        return Outcome(self.opening()) if self.ajar else Outcome.won("Done.")': "        "
            'return Outcome(f"It moves {sorted(self.chains[lever])}")',
            "self.pull(lever)": "self.ajar ^= self.chains[lever]",
            "state = states[-1]": "state = states[0]",
            "states[lever] ^ states[lever - 1]": "states[lever]",
        },
    ),
}
"""By original, a change to the mechanic of the file that was written afresh."""
