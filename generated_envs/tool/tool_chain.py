"""ToolChain: build a program from converters that do not commute, by following the letters through them.

The target is the result of a chain that overwrites no starting file. The budget covers running that chain, and
inspecting every converter that writes no starting file and can be given a row with all the needed letters. Only one
run more than the chain takes is allowed, so the chain must be worked out, and cannot be found by trial.
"""

import re
from collections import Counter
from collections.abc import Generator, Iterable
from itertools import pairwise, product
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed, numbers_in

File = tuple[str, str]  # a type and a row of letters
TYPES = (
    "avi bmp css csv doc eps flac gif html ico ini jar json log midi mov odt ogg pdf "
    "png ppt psd rar rtf sql svg tar tex tiff toml tsv txt wav webp xls xml yaml zip"
).split()
NAMES = ["".join(letters) for letters in product("bfhjkmnpsv", "aeiou", "dlmn")]
CONVERTERS_PER_TYPE = 3


class Converter(NamedTuple):
    reads: str
    writes: str
    picks: tuple[int, ...]


def convert(row: str, picks: Iterable[int]) -> str:
    return "".join(row[position - 1] for position in picks)


class ToolChain(Task):
    """The workspace holds at most one file of each type, and a file is a row of letters. A converter reads the file of
    its input type, picks letters from hidden but fixed positions, and writes them over the file of its output type:
    "picks 3 1 4" turns "a b c d" into "c a d". The input file is kept. Produce the target file with exactly the
    letters requested, in order, and leave every starting file as it was. Other files do no harm. You may deliver only
    once.
    """

    revision = 2
    levels = Levels(
        steps=(2, 2, 3, 3, 4, 4, 5, 6, 6, 7),
        width=(1, 2, 2, 2, 2, 3, 3, 3, 3, 3),
        occupied=(0, 0, 0, 1, 1, 1, 2, 2, 2, 2),
        source_letters=(4, 9),
        target_letters=(3, 5),
        live_chains=(2, 2, 3, 3, 4, 5, 6, 8, 10, 12),
        spare=(3, 3, 3, 2, 2, 2, 2, 1, 1, 1),
        turns=(14, 17, 23, 23, 29, 38, 46, 54, 56, 64),
    ).up_to(
        20,
        steps=(8, 8, 9, 9, 10, 10, 11, 11, 12, 12),
        occupied=4,
        source_letters=13,
        target_letters=7,
        live_chains=(14, 16, 20, 24, 30, 36, 45, 55, 70, 100),
        turns=tuple(range(85, 135, 5)),
    )

    def generate(self, rng: Random) -> None:
        winners: list[list[File]] = []
        while not winners:
            chains = self.draw_workspace(rng)
            results = Counter(chain[-1] for chain in chains)
            if len(chains) >= self.level.live_chains:
                winners = [chain for chain in chains if results[chain[-1]] == 1]
        self.milestones = rng.choice(winners)[1:]
        self.target = self.milestones[-1]
        self.files = dict(self.originals)
        self.runs_left = self.level.steps + 1

    def draw_workspace(self, rng: Random) -> list[list[File]]:
        """Set the files, converters and budget. Return the files along each chain that keeps every needed letter."""
        level = self.level
        types = iter(rng.sample(TYPES, len(TYPES)))
        layers = [[next(types) for _ in range(width)] for width in (1, *[level.width] * (level.steps - 1), 1)]
        lengths = {
            kind: level.source_letters - (level.source_letters - level.target_letters) * depth // level.steps
            for depth, layer in enumerate(layers)
            for kind in layer
        }
        source = layers[0][0], "".join(rng.sample(ascii_lowercase, level.source_letters))
        needed = rng.sample(source[1], level.target_letters)
        unrelated = [letter for letter in ascii_lowercase if letter not in source[1]]
        occupied = [rng.choice(layer) for layer in rng.sample(layers[1:-1], level.occupied)]
        others = [(kind, "".join(rng.sample(unrelated, lengths[kind]))) for kind in occupied]
        self.originals = dict(sorted([source, *others]))
        self.budget = level.steps + level.spare
        chains, converters = [[source]], []
        for layer, following in pairwise(layers):
            longer = []
            for reads in layer:
                arriving = [chain for chain in chains if chain[-1][0] == reads]
                for writes in rng.sample(following * CONVERTERS_PER_TYPE, CONVERTERS_PER_TYPE):
                    row = rng.choice(arriving)[-1][1] if arriving else ""
                    vital = [row.index(letter) + 1 for letter in needed if letter in row]
                    picks = self.draw_picks(rng, vital, lengths[reads], lengths[writes])
                    converters.append(Converter(reads, writes, picks))
                    if arriving and writes not in occupied:
                        self.budget += 1
                        longer += [[*chain, (writes, convert(chain[-1][1], picks))] for chain in arriving]
            chains = [chain for chain in longer if set(needed) <= set(chain[-1][1])]
        self.converters = dict(sorted(zip(rng.sample(NAMES, len(converters)), converters, strict=True)))
        return chains

    def draw_picks(self, rng: Random, vital: list[int], length: int, picked: int) -> tuple[int, ...]:
        """Most converters keep all the vital positions of one row, and the others lose at least one."""
        positions = rng.sample(range(1, length + 1), length)
        if vital and rng.random() < 0.3:
            positions.remove(rng.choice(vital))
            positions.append(rng.choice(positions))
        else:
            positions.sort(key=lambda position: position not in vital)
        return tuple(rng.sample(positions[:picked], picked))

    def goal(self) -> str:
        files = ", ".join(f"{kind} ({' '.join(row)})" for kind, row in self.originals.items())
        target = f"{self.target[0]} ({' '.join(self.target[1])})"
        signatures = "\n".join(map(self.signature_of, self.converters))
        limit = f"Runs allowed: {self.level.steps + 1}. One more loses."
        return f"{limit}\nStarting files: {files}.\nTarget file: {target}.\nConverters:\n{signatures}"

    def signature_of(self, name: str) -> str:
        return f"{name}: {self.converters[name].reads} -> {self.converters[name].writes}"

    def changed_originals(self) -> list[str]:
        return [kind for kind, row in self.originals.items() if self.files[kind] != row]

    def share_done(self) -> float:
        reached = [step for step, (kind, row) in enumerate(self.milestones, 1) if self.files.get(kind) == row]
        return 0.0 if self.changed_originals() else max(reached, default=0) / len(self.milestones)

    @command("inspect {converter}", cost=1, converter="converters")
    def inspect(self, converter: str) -> Outcome:
        """See the positions that a converter picks, without running it."""
        picks = listed(self.converters[converter].picks, " ")
        return Outcome(f"{self.signature_of(converter)}, picks {picks}.", self.share_done())

    @command("run {converter}", cost=1, converter="converters")
    def run(self, converter: str) -> Outcome:
        """Apply a converter. A file of its input type must exist."""
        reads, writes, picks = self.converters[converter]
        if reads not in self.files:
            return Outcome.refused(f"There is no {reads} file. Run a converter that reads {' or '.join(self.files)}.")
        if not self.runs_left:
            return Outcome.lost("You had no runs left. You lose.")
        self.runs_left -= 1
        note = f" It replaced the earlier {writes} file." if writes in self.files else ""
        self.files[writes] = convert(self.files[reads], picks)
        text = f"Wrote {writes}: {' '.join(self.files[writes])}.{note} Runs left: {self.runs_left}."
        return Outcome(text, self.share_done())

    @command("deliver")
    def deliver(self) -> Outcome:
        """Have the workspace judged, once a file of the target type exists. This is final."""
        kind, row = self.target
        if kind not in self.files:
            return Outcome.refused(f"There is no {kind} file yet. Run converters to produce one.")
        if changed := self.changed_originals():
            return Outcome.lost(f"Starting files were changed: {', '.join(changed)}. You lose.")
        if self.files[kind] != row:
            return Outcome.lost(f"The {kind} file holds {' '.join(self.files[kind])}, not {' '.join(row)}. You lose.")
        return Outcome.won("That is the file requested. You win.")


def read_files(opening: str, heading: str) -> dict[str, str]:
    line = re.findall(rf"{heading}: (.*)", opening)[0]
    return {kind: row.replace(" ", "") for kind, row in re.findall(r"(\w+) \(([a-z ]+)\)", line)}


def solve(opening: str) -> Generator[str, str, None]:
    originals = read_files(opening, "Starting files")
    target = read_files(opening, "Target file").popitem()
    signatures = re.findall(r"(\w+): (\w+) -> (\w+)", opening)
    picks: dict[str, list[int]] = {}
    queue: list[tuple[str, str, list[str]]] = [(kind, row, []) for kind, row in originals.items()]
    for kind, row, chain in queue:
        if not set(target[1]) <= set(row):
            continue
        for name, reads, writes in signatures:
            if reads != kind or writes in originals:
                continue
            if name not in picks:
                reply = yield f"inspect {name}"
                picks[name] = numbers_in(re.findall(r"picks ([\d ]+)", reply)[0])
            result = convert(row, picks[name])
            if (writes, result) == target:
                for step in [*chain, name]:
                    yield f"run {step}"
                yield "deliver"
                return
            queue.append((writes, result, [*chain, name]))
