"""GitRescue: plan a sequence of atomic, reversible patches that have preconditions and side effects.

The required tree is chosen from those that a search reaches from main without touching a frozen file, and the budget
covers the shortest way there. Logs are free and show every commit that matters, so the same search always wins.
"""

import re
from collections.abc import Generator, Iterable
from functools import lru_cache
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import find_plan, listed, steps_from

Tree = dict[str, int]  # each file's version
Change = dict[str, tuple[int, int]]  # each touched file's old and new version
Moves = tuple[tuple[str, int, int, int], ...]  # a command, its files' mask, and their packed versions before and after
FILES = ("api", "auth", "cache", "cli", "config", "db", "docs", "mail", "search", "ui")
BRANCHES = ("main", "feature", "hotfix", "release", "legacy")
VERSIONS = (1, 2, 3)
NO_SUCH_COMMIT = "There is no such commit. Use an id that log shows."


def pack(tree: Tree) -> int:
    """A tree as an integer with two bits per file."""
    return sum(version << 2 * FILES.index(file) for file, version in tree.items())


def unpack(code: int, files: Iterable[str]) -> Tree:
    return {file: code >> 2 * FILES.index(file) & 3 for file in files}


def safe_moves(commits: dict[str, Change], frozen: list[str]) -> Moves:
    moves = []
    for commit, change in commits.items():
        if not any(file in frozen for file in change):
            mask = pack(dict.fromkeys(change, 3))
            old, new = (pack({file: pair[side] for file, pair in change.items()}) for side in (0, 1))
            moves += [(f"pick {commit}", mask, old, new), (f"revert {commit}", mask, new, old)]
    return tuple(moves)


def steps(moves: Moves, code: int) -> list[tuple[str, int]]:
    return [(move, code ^ before ^ after) for move, mask, before, after in moves if code & mask == before]


@lru_cache(maxsize=16)
def distances(moves: Moves, origin: int) -> dict[int, int]:
    """The fewest moves between the origin and each tree that it can reach. Every move can be undone."""
    return steps_from([origin], lambda code: [after for _, after in steps(moves, code)])


def needs_detour(moves: Moves, start: int, end: int) -> bool:
    def wrong_files(code: int) -> int:
        return sum(map(bool, unpack(code ^ end, FILES).values()))

    def greedy_steps(code: int) -> list[tuple[str, int]]:
        return [(move, after) for move, after in steps(moves, code) if wrong_files(after) < wrong_files(code)]

    return find_plan(start, greedy_steps, lambda code: code == end) is None


def shown(tree: Tree) -> str:
    return " ".join(f"{file}=v{version}" for file, version in sorted(tree.items()))


class GitRescue(Task):
    """Bring the files on main to the required versions, then push. A commit changes some files from old versions to
    new ones. Picking it needs all of them at their old versions; reverting it needs all of them at their new ones,
    and turns them back. Any commit, on any branch, may be used either way and more than once. You may push only
    once, and you lose if a file is then wrong or if a frozen file was ever changed.
    """

    levels = Levels(
        files=(3, 3, 4, 4, 5, 6, 7, 7, 8, 8),
        frozen=(0, 0, 1, 1, 1, 1, 2, 2, 2, 2),
        commits=(5, 6, 8, 9, 11, 15, 20, 22, 27, 30),
        branches=(2, 5),
        narrowest=(1, 1, 1, 2, 2, 2, 2, 3, 3, 3),
        widest=(2, 2, 2, 2, 3, 3, 3, 3, 3, 3),
        distance=(2, 3, 3, 4, 5, 7, 9, 13, 17, 22),
        detour=(0, 0, 0, 1, 1, 1, 1, 1, 1, 1),
        spare=(2, 2, 2, 2, 1, 1, 1, 0, 0, 0),
        turns=(14, 70),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        files = rng.sample(FILES, level.files + level.frozen)
        self.frozen = sorted(files[level.files :])
        hashes = [f"{number:x}" for number in rng.sample(range(0xA000, 0x10000), level.commits + 2 * level.frozen)]
        self.branch_of = {commit: rng.choice(BRANCHES[: level.branches]) for commit in hashes}
        end = None
        while end is None:
            self.write_history(rng, files, hashes[: level.commits])
            moves, start = safe_moves(self.commits, self.frozen), pack(self.tree)
            ends = [code for code, distance in distances(moves, start).items() if distance == level.distance]
            rng.shuffle(ends)
            end = next((code for code in ends if not level.detour or needs_detour(moves, start, code)), None)
        self.required = unpack(end, files)
        wrong = [file for file in files if self.tree[file] != self.required[file]]
        for commit, frozen in zip(hashes[level.commits :], self.frozen * 2, strict=True):  # tempting, but forbidden
            fixed = rng.sample(wrong, min(len(wrong), level.widest - 1))
            self.commits[commit] = {file: (self.tree[file], self.required[file]) for file in fixed}
            self.commits[commit][frozen] = self.tree[frozen], self.tree[frozen] % len(VERSIONS) + 1
        self.spoiled = False
        self.budget = level.distance + level.spare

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
        left = distances(safe_moves(self.commits, self.frozen), pack(self.required)).get(pack(self.tree))
        return Outcome(text, 0 if self.spoiled or left is None else max(0, 1 - left / self.level.distance))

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
    moves, code = safe_moves(commits, frozen), pack(tree)
    left = distances(moves, pack(required))
    while left[code]:
        move, code = min(steps(moves, code), key=lambda step: left[step[1]])
        yield move
    yield "push"
