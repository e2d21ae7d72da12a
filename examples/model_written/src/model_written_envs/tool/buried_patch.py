"""BuriedPatch: find all that rests on one patch, unwind just that, and replay it in an order that keeps each file.

Every instance can be won. The patches were applied in one order, so nothing lies on top of itself, however indirectly.
A depth-first search can therefore show a patch, lift all that lies on it, and then undo it safely. Redoing in the
reverse order restores every file. This takes a look and an undo for the bad patch, and a look, an undo and a redo for
each patch that buries it, and the budget is that many moves and some slack.

From level 3, a chain of patches leads away from the bad one's files, so one look does not find them all. The chain
always forks, so following one trail and retracing it ruins a file. Later patches often join the branches again, so the
order in which patches are found is not the order in which they were applied. The size and shape of the pile vary.
"""

import re
from collections.abc import Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels, listed

RECENT = 4  # a patch that buries the bad one rests on one of the last so many
SPREAD = 2  # a pile may be smaller than the level's largest by up to so many patches


class BuriedPatch(Task):
    """Patches were applied one after another, each to one or more files, and one of them is bad. Take it out, then
    finish: you win only if it is undone and every file holds all its other patches, in their original order.

    Undoing a patch removes it from all its files, but if another patch lies on top of it in any of them, that file is
    ruined and you lose. Redoing a patch puts it back on top of all its files. The budget is too small to undo and redo
    every patch.
    """

    revision = 2
    levels = Levels(
        buried=(3, 4, 6, 7, 8, 10, 12, 14, 16, 18),  # the most patches to lift off the bad one
        bystanders=(4, 5, 7, 9, 11, 14, 18, 22, 26, 30),
        files=(4, 5, 7, 8, 9, 11, 12, 14, 16, 18),
        narrowest=(1, 2, 2, 2, 2, 2, 2, 2, 2, 2),  # the fewest files that a patch touches
        widest=(2, 2, 2, 3, 3, 3, 3, 3, 3, 3),
        depth=(0, 0, 2, 2, 2, 3, 3, 4, 4, 5),  # the length of the chain that leads away from the bad patch
        forks=(0, 0, 1, 1, 1, 2, 2, 2, 3, 3),  # the branches that are sure to leave that chain
        slack=(2, 2, 2, 2, 2, 2, 1, 1, 1, 1),
        turns=(15, 18, 24, 27, 30, 36, 42, 48, 54, 62),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        files = [f"f{number}" for number in range(1, level.files + 1)]
        older = [rng.sample(files, self.draw_width(rng)) for _ in range(level.bystanders)]
        newer = self.draw_pile(rng, files, level.buried - rng.randint(0, SPREAD))
        names = labels(rng, len(older) + len(newer))
        self.set_history(dict(zip(names, older + newer, strict=True)), names[len(older)])
        self.budget = 2 + 3 * len(self.burying) + level.slack

    def draw_width(self, rng: Random) -> int:
        return rng.randint(self.level.narrowest, self.level.widest)

    def draw_pile(self, rng: Random, files: list[str], buried: int) -> list[list[str]]:
        """The files of the bad patch, and then those of each patch that buries it, from oldest to newest."""
        fresh = rng.sample(files, len(files))
        pile = [[fresh.pop() for _ in range(self.draw_width(rng))]]
        for _ in range(self.level.depth):  # each link rests only on the last file of the link before it
            pile.append([pile[-1][-1], fresh.pop()])
        for link in rng.sample(pile[:-1], self.level.forks):  # a branch covers a link in its first file as well
            pile.append([link[0], fresh.pop()])
        while len(pile) <= buried:
            shared = rng.choice(rng.choice(pile[-RECENT:]))
            others = [file for file in files if file != shared]
            pile.append([shared, *rng.sample(others, self.draw_width(rng) - 1)])
        return pile

    def set_history(self, history: dict[str, list[str]], bad: str) -> None:
        """Apply the patches, which are given from oldest to newest with their files."""
        self.bad, self.patches = bad, sorted(history)
        self.touched = {patch: sorted(history[patch], key=lambda file: int(file[1:])) for patch in self.patches}
        self.stacks: dict[str, list[str]] = {}  # for each file, its patches from bottom to top
        self.burying: list[str] = []  # the patches that must be lifted off the bad one
        covered: set[str] = set()
        for patch, files in history.items():
            for file in files:
                self.stacks.setdefault(file, []).append(patch)
            if not covered.isdisjoint(files):
                self.burying.append(patch)
            if patch == bad or patch in self.burying:
                covered.update(files)
        self.wanted = {file: [patch for patch in stack if patch != bad] for file, stack in self.stacks.items()}
        self.undone: set[str] = set()

    def goal(self) -> str:
        return f"Patches: {listed(self.patches)}. Bad: {self.bad}."

    def is_restored(self, patch: str) -> bool:
        """Whether the patch, and all that belongs below it, is in its final place in each of its files."""
        heights = {file: self.wanted[file].index(patch) + 1 for file in self.touched[patch]}
        return all(self.stacks[file][:height] == self.wanted[file][:height] for file, height in heights.items())

    def report(self, text: str) -> Outcome:
        steps = len(self.burying) + 1
        if self.bad in self.undone:
            return Outcome(text, 0.5 + 0.5 * sum(map(self.is_restored, self.burying)) / steps)
        return Outcome(text, 0.5 * len(self.undone.intersection(self.burying)) / steps)

    @command("show {patch}", cost=1, patch="patches")
    def show(self, patch: str) -> Outcome:
        """See each file of a patch that is in place, with the patches now in that file, from bottom to top."""
        if patch in self.undone:
            return Outcome.refused(f"{patch} is undone. Show a patch that is in place.")
        return self.report(listed((f"{file}: {' '.join(self.stacks[file])}." for file in self.touched[patch]), " "))

    @command("undo {patch}", cost=1, patch="patches")
    def undo(self, patch: str) -> Outcome:
        """Remove a patch that is in place."""
        if patch in self.undone:
            return Outcome.refused(f"{patch} is already undone. Undo a patch that is in place.")
        for file in self.touched[patch]:
            if self.stacks[file][-1] != patch:
                return Outcome.lost(f"Another patch lay on top of {patch}, and {file} is ruined. You lose.")
        for file in self.touched[patch]:
            self.stacks[file].pop()
        self.undone.add(patch)
        return self.report(f"Undid {patch}.")

    @command("redo {patch}", cost=1, patch="patches")
    def redo(self, patch: str) -> Outcome:
        """Put back a patch that is undone."""
        if patch not in self.undone:
            return Outcome.refused(f"{patch} is in place. Redo a patch that you have undone.")
        for file in self.touched[patch]:
            self.stacks[file].append(patch)
        self.undone.remove(patch)
        return self.report(f"Redid {patch}.")

    @command("finish")
    def finish(self) -> Outcome:
        """End the game and have the files judged. This needs no budget."""
        if self.bad not in self.undone:
            return Outcome.lost(f"The bad patch {self.bad} is still in place. You lose.")
        for file, stack in self.stacks.items():
            if stack != self.wanted[file]:
                return Outcome.lost(f"{file} does not hold its good patches in their original order. You lose.")
        return Outcome.won("The bad patch is out and all else is as it was. You win.")


def lift(patch: str, undone: list[str]) -> Generator[str, str, None]:
    """Undo all that lies on a patch, and then the patch. Each is added to `undone` in turn."""
    reply = yield f"show {patch}"
    for listing in re.findall(r"f\d+: ([a-z ]+)\.", reply):
        stack = listing.split()
        for later in stack[stack.index(patch) + 1 :]:
            if later not in undone:
                yield from lift(later, undone)
    yield f"undo {patch}"
    undone.append(patch)


def solve(opening: str) -> Generator[str, str, None]:
    undone: list[str] = []
    yield from lift(re.findall(r"Bad: ([a-z]+)\.", opening)[0], undone)
    for patch in reversed(undone[:-1]):
        yield f"redo {patch}"
    yield "finish"
