"""MaskedGenes: breed the testers that show what a specimen's fully broken genes, its masks, are hiding.

Every instance can be won without luck. The purple seedling of the specimen and the wild plant has one broken copy of
each gene that the specimen carries, so crossing it with itself shows exactly those genes. A seedling kept from that
litter is fully broken in every carried gene from its own colour on. Crossed with the specimen, it gives a litter that
stops at the specimen's next mask, or reaches purple if none is left. The first mask is visible, so D masks take at
most D + 2 crosses, which the budget covers. It never covers one test for each carried gene behind the first mask.
"""

import re
from collections.abc import Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

Genotype = tuple[int, ...]  # the broken copies of each gene, in order

PURPLE = "purple"
# fmt: off
COLOURS = (
    "amber", "black", "blue", "brown", "coral", "cream", "gold", "green", "grey",
    "navy", "olive", "orange", "pink", "red", "silver", "teal", "white", "yellow",
)
# fmt: on


def litter_colours(genes: list[str], first: Genotype, second: Genotype) -> list[str]:
    """Every colour that a seedling of these parents can show, in gene order, with purple last."""
    colours = []
    for gene, one, other in zip(genes, first, second, strict=True):
        if one and other:
            colours.append(gene)
        if one == other == 2:
            return colours  # every seedling is fully broken here, so nothing later can show
    return [*colours, PURPLE]


def most_broken(genes: list[str], first: Genotype, second: Genotype, colour: str) -> Genotype:
    """The seedling with the most broken copies among those of a colour that the litter shows."""
    position = [*genes, PURPLE].index(colour)
    most = [(one > 0) + (other > 0) for one, other in zip(first, second, strict=True)]
    return tuple(min(copies, 1) if index < position else copies for index, copies in enumerate(most))


class MaskedGenes(Task):
    """Find how many broken copies (0, 1 or 2) the specimen has of each gene. A plant shows the colour of its first
    gene with both copies broken, whatever later genes hold, or purple if it has no such gene. A seedling gets one
    copy of each gene from each parent, independently for each gene. A litter shows every colour possible for its
    parents.
    """

    levels = Levels(
        genes=(7, 16),
        masks=(3, 3, 4, 4, 5, 5, 6, 6, 7, 7),
        turns=(16, 30),
    )

    def generate(self, rng: Random) -> None:
        size, masks = self.level.genes, self.level.masks
        self.genes = rng.sample(COLOURS, size)
        before = [rng.randrange(2) for _ in range(rng.randrange(3))]
        while True:
            behind = [rng.randrange(3) for _ in range(size - len(before) - 1)]
            carried = sum(copies > 0 for copies in behind)
            if masks - 1 <= 1 + behind.count(2) <= masks and carried > masks:
                break
        self.genotypes: dict[str, Genotype] = {"specimen": (*before, 2, *behind), "wild": (0,) * size}
        self.plants = list(self.genotypes)
        self.budget = masks + 2
        self.parents: dict[int, tuple[str, str]] = {}  # of each litter
        self.origins: dict[str, tuple[int, str]] = {}  # the litter and colour of each kept seedling
        self.litters: list[int] = []
        self.seen_colours: list[str] = []
        self.found_masks: set[str] = set()

    def goal(self) -> str:
        colour = self.genes[self.genotypes["specimen"].index(2)]
        return (
            f"The {len(self.genes)} genes in order, by colour: {', '.join(self.genes)}.\n"
            f"You start with two plants: specimen ({colour}) and wild ({PURPLE}, no broken copies)."
        )

    def random_counts(self, rng: Random) -> list[int]:
        return [rng.randrange(3) for _ in self.genes]

    @command("cross {first} {second}", cost=1, first="plants", second="plants")
    def cross(self, first: str, second: str) -> Outcome:
        """Cross two of your plants, or one with itself, to get a numbered litter."""
        colours = litter_colours(self.genes, self.genotypes[first], self.genotypes[second])
        litter = len(self.litters) + 1
        self.litters.append(litter)
        self.parents[litter] = first, second
        self.seen_colours = sorted({*self.seen_colours, *colours})
        if "specimen" in (first, second) and colours[-1] != PURPLE:
            self.found_masks.add(colours[-1])
        return Outcome(f"Litter {litter}: {', '.join(colours)}.", self.progress())

    @command("keep {litter} {colour}", litter="litters", colour="seen_colours")
    def keep(self, litter: int, colour: str) -> Outcome:
        """From any litter so far, get the seedling with the most broken copies possible for that colour. Once each."""
        first, second = (self.genotypes[parent] for parent in self.parents[litter])
        colours = litter_colours(self.genes, first, second)
        if colour not in colours:
            return Outcome.refused(f"Litter {litter} has no {colour} seedling. It has: {', '.join(colours)}.")
        for plant, origin in self.origins.items():
            if origin == (litter, colour):
                return Outcome.refused(f"That seedling is already yours, as {plant}. Cross it, or keep another.")
        name = f"p{len(self.origins) + 1}"
        self.origins[name] = litter, colour
        self.genotypes[name] = most_broken(self.genes, first, second, colour)
        self.plants.append(name)
        return Outcome(f"Kept {name}, {colour}, from litter {litter}.", self.progress())

    @command("answer {counts}", counts=random_counts)
    def answer(self, counts: list[int]) -> Outcome:
        """Give the specimen's broken copies, one number per gene in order. This is final; all must be right."""
        if len(counts) != len(self.genes) or any(copies not in (0, 1, 2) for copies in counts):
            return Outcome.refused(f"Give {len(self.genes)} numbers, one per gene in order, each 0, 1 or 2.")
        mistakes = sum(given != real for given, real in zip(counts, self.genotypes["specimen"], strict=True))
        if mistakes:
            return Outcome.lost(f"You misjudged {mistakes} of {len(self.genes)} genes. You lose.")
        return Outcome.won("Those are the specimen's broken copies. You win.")

    def progress(self) -> float:
        """The share found of the carried genes, and of the masks behind the visible one."""
        specimen = dict(zip(self.genes, self.genotypes["specimen"], strict=True))
        carried = [gene for gene, copies in specimen.items() if copies]
        hidden_masks = [gene for gene in carried if specimen[gene] == 2][1:]
        found = [gene in self.seen_colours for gene in carried] + [gene in self.found_masks for gene in hidden_masks]
        return sum(found) / len(found)


def solve(opening: str) -> Generator[str, str, None]:
    genes = re.findall(r"by colour: ([a-z, ]+)\.", opening)[0].split(", ")
    mask = re.findall(r"two plants: specimen \((\w+)\)", opening)[0]

    def cross(first: str, second: str) -> Generator[str, str, tuple[str, list[str]]]:
        reply = yield f"cross {first} {second}"
        litter, listed = re.findall(r"Litter (\d+): ([a-z, ]+)\.", reply)[0]
        return litter, listed.split(", ")

    def keep(litter: str, colour: str) -> Generator[str, str, str]:
        reply = yield f"keep {litter} {colour}"
        return re.findall(r"Kept (\w+),", reply)[0]

    hybrids, _ = yield from cross("specimen", "wild")
    carrier = yield from keep(hybrids, PURPLE)
    testers, colours = yield from cross(carrier, carrier)
    carried = [colour for colour in colours if colour != PURPLE]
    counts = {gene: int(gene in carried) for gene in genes}
    while mask != PURPLE:
        counts[mask] = 2
        unresolved = carried[carried.index(mask) + 1 :]
        if not unresolved:
            break
        tester = yield from keep(testers, unresolved[0])
        _, colours = yield from cross(tester, "specimen")
        mask = colours[-1]
    yield f"answer {' '.join(str(counts[gene]) for gene in genes)}"
