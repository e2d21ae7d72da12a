"""GitRescue: plan a sequence of atomic, reversible patches that have preconditions and side effects.

Main and the required tree are joined by a random walk that touches no frozen file, and the budget is the shortest way
between them, found by a search from both ends. Every tree offers several moves, and an instance that aimless moves
would often win is drawn again. Logs are free and show every commit that matters, so the same search always wins.
"""

import re
from collections.abc import Callable, Generator, Iterable
from functools import cache
from math import inf
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

Tree = dict[str, int]  # each file's version
Change = dict[str, tuple[int, int]]  # each touched file's old and new version
Steps = Callable[[int], dict[int, str]]  # from a packed tree to those one move away, each with its command
FILES = "api auth build cache cli config db docs feed jobs lint mail net pay queue search sync ui".split()
BRANCHES = ("main", "feature", "hotfix", "release", "legacy")
VERSIONS = (1, 2, 3)
MOST_TREES = 160_000  # that the search for a plan may need
NO_SUCH_COMMIT = "There is no such commit. Use an id that log shows."


def pack(tree: Tree) -> int:
    """A tree as an integer with two bits per file."""
    return sum(version << 2 * FILES.index(file) for file, version in tree.items())


def unpack(code: int, files: Iterable[str]) -> Tree:
    return {file: code >> 2 * FILES.index(file) & 3 for file in files}


def safe_steps(commits: dict[str, Change], frozen: list[str]) -> Steps:
    """The moves that spare frozen files. Which of them fit is remembered for each third of a packed tree."""
    checks: list[tuple[int, int, int]] = []
    effects = {}
    for commit, change in sorted(commits.items()):
        if not any(file in frozen for file in change):
            mask = pack(dict.fromkeys(change, 3))
            old, new = (pack({file: pair[side] for file, pair in change.items()}) for side in (0, 1))
            for verb, before in (("pick", old), ("revert", new)):
                bit = 1 << len(checks)
                checks.append((bit, mask, before))
                effects[bit] = old ^ new, f"{verb} {commit}"

    @cache
    def fitting(third: int, versions: int) -> int:
        return sum(bit for bit, mask, before in checks if versions & mask == before & third)

    def steps(code: int) -> dict[int, str]:
        moves = fitting(0xFFF, code & 0xFFF) & fitting(0xFFF000, code & 0xFFF000)
        moves &= fitting(0xFFF000000, code & 0xFFF000000)
        found = {}
        while moves:
            flips, move = effects[moves & -moves]
            found[code ^ flips] = move
            moves &= moves - 1
        return found

    return steps


def shortest_ways(steps: Steps, start: int, end: int, most_trees: float = inf) -> dict[int, int]:
    """The moves left from each tree on a shortest way, or nothing if the search gives up. Moves can be undone."""
    depths, edges = ({start: 0}, {end: 0}), [[start], [end]]
    while not (middle := [code for code in edges[0] if code in depths[1]]):
        side = len(edges[1]) < len(edges[0])
        if not edges[side] or len(depths[0]) + len(depths[1]) > most_trees:
            return {}
        known, depth = depths[side], depths[side][edges[side][0]] + 1
        layer = {after: depth for code in edges[side] for after in steps(code) if after not in known}
        known.update(layer)
        edges[side] = list(layer)
    left = {code: depths[1][code] for code in middle}
    for known, change in zip(depths, (1, -1), strict=True):
        trail = list(middle)
        for code in trail:  # grows towards that side's end
            for after in steps(code):
                if after not in left and known.get(after) == known[code] - 1:
                    left[after] = left[code] + change
                    trail.append(after)
    return left


def luck(steps: Steps, left: dict[int, int], start: int) -> float:
    """The chance of a random walk that shuns the trees on offer a move ago, and sees the end from next to it."""

    @cache
    def chance(before: int, code: int) -> float:
        if left[code] == 1:
            return 1
        stale = [before, *steps(before)] if before != code else []
        fresh = [after for after in steps(code) if after not in stale]
        return sum(chance(code, after) for after in fresh if left.get(after) == left[code] - 1) / len(fresh)

    return chance(start, start)


def shown(tree: Tree) -> str:
    return " ".join(f"{file}=v{version}" for file, version in sorted(tree.items()))


class GitRescue(Task):
    """Bring the files on main to the required versions, then push. A commit changes some files from old versions to
    new ones. Picking it needs all of them at their old versions; reverting it needs all of them at their new ones,
    and turns them back. Any commit, on any branch, may be used either way and more than once. You may push only
    once, and you lose if a file is then wrong or if a frozen file was ever changed.
    """

    revision = 2
    levels = Levels(
        files=(3, 4, 4, 5, 6, 6, 7, 8, 9, 9),
        frozen=(0, 0, 1, 1, 1, 1, 2, 2, 2, 2),
        commits=(8, 10, 14, 16, 20, 22, 25, 28, 32, 38),
        branches=(2, 5),
        narrowest=(1, 1, 2, 2, 2, 2, 2, 2, 2, 3),
        widest=(2, 2, 2, 2, 3, 3, 3, 3, 3, 3),
        distance=(2, 3, 4, 5, 6, 7, 8, 9, 10, 12),
        luck=(25, 15, 8, 6, 4, 3, 1, 1, 1, 1),  # the most, in percent
        turns=(14, 70),
    ).up_to(20, files=16, commits=64, distance=17, turns=100)

    def generate(self, rng: Random) -> None:
        level = self.level
        files = rng.sample(FILES, level.files + level.frozen)
        self.frozen = sorted(files[level.files :])
        hashes = [f"{number:x}" for number in rng.sample(range(0xA000, 0x10000), level.commits + 2 * level.frozen)]
        self.branch_of = {commit: rng.choice(BRANCHES[: level.branches]) for commit in hashes}
        self.tree: Tree
        self.required: Tree
        self.write_history(rng, files, hashes[: level.commits])
        while not self.choose_ends(rng, files):
            self.write_history(rng, files, hashes[: level.commits])
        wrong = [file for file in files if self.tree[file] != self.required[file]]
        for commit, frozen in zip(hashes[level.commits :], self.frozen * 2, strict=True):  # tempting, but forbidden
            fixed = rng.sample(wrong, min(len(wrong), level.widest - 1))
            self.commits[commit] = {file: (self.tree[file], self.required[file]) for file in fixed}
            self.commits[commit][frozen] = self.tree[frozen], self.tree[frozen] % len(VERSIONS) + 1
        self.spoiled = False
        self.budget = level.distance

    def choose_ends(self, rng: Random, files: list[str]) -> bool:
        """Walk on until a stop lies far enough from the stop before it, and take part of a shortest way between."""
        distance, steps, end = self.level.distance, safe_steps(self.commits, self.frozen), pack(self.tree)
        for _ in range(6):
            start = end
            for _ in range(2 * distance**2 + rng.randrange(2)):
                end = rng.choice(list(steps(end)) or [end])
            self.left = shortest_ways(steps, start, end, MOST_TREES)
            for code, moves in self.left.items():
                if moves == distance and 100 * luck(steps, self.left, code) <= self.level.luck:
                    self.tree, self.required = unpack(code, files), unpack(end, files)
                    return True
        return False

    def write_history(self, rng: Random, files: list[str], hashes: list[str]) -> None:
        """Commit random changes along main and along branches that fork from it."""
        tips = {"main": {file: rng.choice(VERSIONS) for file in files}}
        self.commits: dict[str, Change] = {}
        for commit in hashes:
            tip = tips.get(self.branch_of[commit], tips["main"])
            touched = rng.sample(files[: self.level.files], rng.randint(self.level.narrowest, self.level.widest))
            new = {file: rng.choice([other for other in VERSIONS if other != tip[file]]) for file in touched}
            self.commits[commit] = {file: (tip[file], new[file]) for file in touched}
            tips[self.branch_of[commit]] = tip | new
        self.tree = tips["main"]

    def goal(self) -> str:
        return f"Required: {shown(self.required)}\nFrozen: {listed(self.frozen)}."

    def opening(self) -> str:
        return f"Main: {shown(self.tree)}"

    def random_commit(self, rng: Random) -> str:
        return rng.choice(sorted(self.commits))

    def report(self, text: str) -> Outcome:
        """Off the shortest ways, the budget cannot win."""
        left = self.left.get(pack(self.tree), self.level.distance)
        return Outcome(text, 0 if self.spoiled else max(0, 1 - left / self.level.distance))

    @command("log {file}", file="tree")
    def log(self, file: str) -> Outcome:
        """List the commits that touch a file, with its change and the other files they touch."""
        lines = []
        for commit, change in sorted(self.commits.items()):
            if file in change:
                also = f"; also {listed(sorted(change.keys() - {file}))}" if len(change) > 1 else ""
                lines.append(f"{commit} ({self.branch_of[commit]}): v{change[file][0]} -> v{change[file][1]}{also}")
        return self.report("\n".join([f"Log of {file}:", *(lines or ["no commits"])]))

    @command("show {commit}", commit=random_commit)
    def show(self, commit: str) -> Outcome:
        """See a commit's whole change."""
        if commit not in self.commits:
            return Outcome.refused(NO_SUCH_COMMIT)
        parts = [f"{file} v{old} -> v{new}" for file, (old, new) in sorted(self.commits[commit].items())]
        return self.report(f"{commit}: {listed(parts)}")

    @command("pick {commit}", cost=1, commit=random_commit)
    def pick(self, commit: str) -> Outcome:
        """Apply a commit forwards."""
        return self.apply_change(self.commits.get(commit, {}))

    @command("revert {commit}", cost=1, commit=random_commit)
    def revert(self, commit: str) -> Outcome:
        """Apply a commit backwards."""
        return self.apply_change({file: (new, old) for file, (old, new) in self.commits.get(commit, {}).items()})

    def apply_change(self, change: Change) -> Outcome:
        if not change:
            return Outcome.refused(NO_SUCH_COMMIT)
        for file, (before, _) in sorted(change.items()):
            if self.tree[file] != before:
                return Outcome.refused(f"Conflict: {file} is v{self.tree[file]}, but this needs v{before}.")
        self.tree |= {file: after for file, (_, after) in change.items()}
        self.spoiled = self.spoiled or any(file in self.frozen for file in change)
        return self.report(self.opening())

    @command("push")
    def push(self) -> Outcome:
        """End the episode. Main is then judged."""
        if self.spoiled:
            return Outcome.lost("A frozen file was changed. You lose.")
        if self.tree != self.required:
            return Outcome.lost("Not every file has its required version. You lose.")
        return Outcome.won("Main is as required. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    required, tree = (
        {file: int(version) for file, version in re.findall(r"(\w+)=v(\d)", line)}
        for line in re.findall(r"(?:Required|Main): (\w+=v.*)", opening)
    )
    frozen = re.findall(r"Frozen: (.*)\.", opening)[0].split(", ")
    commits: dict[str, Change] = {}
    files = [file for file in tree if tree[file] != required[file]]
    for file in files:  # the list grows as logs name other files
        reply = yield f"log {file}"
        for commit, old, new, also in re.findall(r"(\w{4}) \(\w+\): v(\d) -> v(\d)(?:; also (.*))?", reply):
            others = re.findall(r"\w+", also)
            if not any(other in frozen for other in others):
                commits.setdefault(commit, {})[file] = int(old), int(new)
                files.extend([other for other in others if other not in files])
    steps, code = safe_steps(commits, frozen), pack(tree)
    left = shortest_ways(steps, code, pack(required))
    while left[code]:
        code, move = min(steps(code).items(), key=lambda step: left.get(step[0], inf))
        yield move
    yield "push"
