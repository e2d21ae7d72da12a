"""EditScript: align two strings, and carry the alignment out on a string that shifts as it is edited.

Both strings are shown, and the budget is their measured edit distance, plus a spare edit or two below level 8. Each
step of a shortest script lowers the distance by one and so is kept. Tracing back the Levenshtein table thus always
wins. From level 8, a pair is kept only if a search that follows just the few alignments that have matched the most
so far strays from every shortest script before it is half done, from either end.

From level 10, most of the target is also slid sideways by ten letters or more. An alignment that follows the slide
must first pay for that many edits with nothing to show for them, which is beyond a short look-ahead. The letters that
push it aside are copied from elsewhere in the source, so a long common stretch may be a false anchor.
"""

import re
from collections import Counter
from collections.abc import Generator
from itertools import zip_longest
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command

ALPHABET = "abc"
BLOCK = 5
STEPS = ((0, 1), (1, 0), (1, 1))  # The letters that an edit removes and adds.


def distance_table(source: str, target: str) -> list[list[int]]:
    """The fewest edits from each prefix of the source (rows) to each prefix of the target (columns)."""
    table = [list(range(len(target) + 1))]
    for length, letter in enumerate(source, 1):
        row = [length]
        for wanted, diagonal, above in zip(target, table[-1], table[-1][1:], strict=False):
            row.append(diagonal if letter == wanted else 1 + min(diagonal, above, row[-1]))
        table.append(row)
    return table


def edit_distance(source: str, target: str) -> int:
    """The table's last cell by Myers's method, which keeps a column's rises and falls as the bits of two numbers."""
    places: Counter[str] = Counter()
    for index, letter in enumerate(source):
        places[letter] |= 1 << index
    everywhere = (1 << len(source)) - 1
    rises, falls = everywhere, 0
    for letter in target:
        free = places[letter] | falls
        level = (((free & rises) + rises) ^ rises) | free
        gains, losses = (falls | ~(level | rises)) << 1 | 1, (rises & level) << 1
        rises, falls = (losses | ~(level | gains)) & everywhere, gains & level & everywhere
    return len(target) + rises.bit_count() - falls.bit_count()


def narrow_search_survives(source: str, target: str, edits: int, width: int) -> bool:
    """Whether following only the alignments that have got the farthest finds the first half of a shortest script."""
    starts = [(0, 0)]
    for left in range(edits, edits // 2 - 1, -1):
        farthest: dict[int, int] = {}  # The row reached on each diagonal.
        for row, column in starts:
            if row <= len(source) and column <= len(target) and abs(len(source) - row - len(target) + column) <= left:
                shift, end = column - row, row
                while end < len(source) and source[end] == target[end + shift : end + shift + 1]:
                    end += 1
                farthest[shift] = max(end, farthest.get(shift, 0))
        leaders = sorted(((row, row + shift) for shift, row in farthest.items()), key=sum, reverse=True)[:width]
        starts = [(row + down, column + across) for row, column in leaders for down, across in STEPS]
    return any(edit_distance(source[row:], target[column:]) == edits // 2 for row, column in leaders)


def shown(string: str) -> str:
    blocks = " ".join(f"{start + 1}:{string[start : start + BLOCK]}" for start in range(0, len(string), BLOCK))
    return f"{string} (length {len(string)}; {blocks})"


class EditScript(Task):
    """Turn your string into the target with the fewest edits. An edit inserts, deletes or replaces one letter.
    Positions count from 1 in your string as it is now. An edit is kept only if it lowers the least number of edits
    still needed; otherwise it is undone, but you still pay for it. You lose as soon as your budget is smaller than
    the number of edits still needed.
    """

    revision = 2
    levels = Levels(
        length=(4, 6, 8, 11, 15, 20, 26, 32, 60, 96),
        distance=(2, 3, 4, 5, 7, 9, 11, 13, 25, 40),
        spare=(2, 2, 2, 2, 1, 1, 1, 0, 0, 0),
        saving=(0, 0, 1, 1, 2, 2, 3, 4, 4, 5),  # the least gain over fixing the string position by position
        repeat_percent=(0, 8, 16, 24, 32, 40, 48, 56, 64, 10),
        cluster_percent=(0, 5, 10, 15, 20, 25, 30, 35, 40, 0),
        slide=(0, 0, 0, 0, 0, 0, 0, 0, 0, 12),  # give or take 2 letters
        width=(0, 0, 0, 0, 0, 0, 0, 1, 2, 6),  # of the search that must fail
        turns=(8, 10, 12, 14, 16, 18, 20, 22, 30, 45),
    ).up_to(20, length=146, distance=60, saving=12, slide=18, width=8, turns=65)

    def generate(self, rng: Random) -> None:
        level = self.level
        while True:
            self.current = self.target = self.random_source(rng)
            # A mutation adds at most 1 to the distance, and a slide 2 for each letter, so this never overshoots.
            missing = level.distance
            if level.slide:
                letters = level.slide + rng.randint(-2, 2)
                self.target = self.slid(rng, self.mutated(rng, self.target, missing - 2 * letters), letters)
                missing -= edit_distance(self.current, self.target)
            while missing:
                self.target = self.mutated(rng, self.target, missing)
                missing = level.distance - edit_distance(self.current, self.target)
            mismatches = sum(have != want for have, want in zip_longest(self.current, self.target))
            if mismatches >= level.distance + level.saving and not any(
                narrow_search_survives(self.current[::way], self.target[::way], level.distance, level.width)
                for way in (1, -1)
            ):
                break
        self.needed = level.distance
        self.budget = level.distance + level.spare

    def random_source(self, rng: Random) -> str:
        """Random letters, mixed with repeats of two motifs that make wrong alignments look plausible."""
        motifs = ["".join(rng.sample(ALPHABET * 2, size)) for size in (3, 4)]
        source = ""
        while len(source) < self.level.length:
            source += rng.choice(motifs if rng.randrange(100) < self.level.repeat_percent else list(ALPHABET))
        return source[: self.level.length]

    def slid(self, rng: Random, string: str, letters: int) -> str:
        """Add a stretch of the source near one end, and drop as many letters near the other."""
        way = rng.choice((1, -1))
        source, string = self.current[::way], string[::way]
        start, end = rng.randint(0, letters), len(string) - rng.randint(0, letters)
        copied = rng.randint(start + letters, len(source) - letters)
        return (string[:start] + source[copied : copied + letters] + string[start : end - letters] + string[end:])[
            ::way
        ]

    def mutated(self, rng: Random, string: str, mutations: int) -> str:
        at = rng.randrange(len(string))
        for _ in range(mutations):
            removed, added = rng.choice(STEPS)
            last = len(string) - removed
            clustered = rng.randrange(100) < self.level.cluster_percent
            at = max(0, min(last, at + rng.randint(-3, 3))) if clustered else rng.randint(0, last)
            letter = rng.choice([other for other in ALPHABET if other != string[at : at + removed]])
            string = string[:at] + letter * added + string[at + removed :]
        return string

    def goal(self) -> str:
        return "The letters are a, b and c. Strings are also shown in blocks, each with its first letter's position."

    def opening(self) -> str:
        return f"Yours: {shown(self.current)}\nTarget: {shown(self.target)}\nEdits still needed: {self.needed}."

    @property
    def positions(self) -> range:
        return range(1, len(self.current) + 1)

    @property
    def gaps(self) -> range:
        return range(1, len(self.current) + 2)

    @command("insert {position} {letter}", cost=1, position="gaps")
    def insert(self, position: int, letter: Literal["a", "b", "c"]) -> Outcome:
        """Put a letter at a position from 1 to length + 1, shifting the rest right."""
        return self.attempt(self.current[: position - 1] + letter + self.current[position - 1 :])

    @command("delete {position}", cost=1, position="positions")
    def delete(self, position: int) -> Outcome:
        """Remove the letter at a position, shifting the rest left."""
        return self.attempt(self.current[: position - 1] + self.current[position:])

    @command("replace {position} {letter}", cost=1, position="positions")
    def replace(self, position: int, letter: Literal["a", "b", "c"]) -> Outcome:
        """Overwrite the letter at a position with a different one."""
        if self.current[position - 1] == letter:
            return Outcome.refused(f"Position {position} already holds {letter}. Choose another letter or position.")
        return self.attempt(self.current[: position - 1] + letter + self.current[position:])

    def attempt(self, edited: str) -> Outcome:
        distance = edit_distance(edited, self.target)
        kept = distance < self.needed
        if kept:
            self.current, self.needed = edited, distance
        if not self.needed:
            return Outcome.won("Kept. Your string is the target. You win.")
        verdict = "Kept." if kept else "Undone: that brings you no closer."
        progress = 1 - self.needed / self.level.distance
        if self.budget - 1 < self.needed:  # the core has yet to charge for this edit
            return Outcome.lost(f"{verdict} Your budget no longer covers the edits still needed. You lose.", progress)
        return Outcome(f"{verdict}\n{self.opening()}", progress)


def solve(opening: str) -> Generator[str, str, None]:
    source = re.findall(r"Yours: ([abc]+)", opening)[0]
    target = re.findall(r"Target: ([abc]+)", opening)[0]
    table = distance_table(source, target)
    row, column = len(source), len(target)
    while left := table[row][column]:  # from right to left, so that the positions still to be edited never shift
        if row and column and source[row - 1] == target[column - 1]:
            row, column = row - 1, column - 1
        elif row and column and table[row - 1][column - 1] < left:
            yield f"replace {row} {target[column - 1]}"
            row, column = row - 1, column - 1
        elif row and table[row - 1][column] < left:
            yield f"delete {row}"
            row -= 1
        else:
            yield f"insert {row + 1} {target[column - 1]}"
            column -= 1
