"""FileTidy: order deletes and moves when space is scarce.

Misplaced files form a trail of full folders, with rings hung on it. One free slot must serve them all, so wherever a
ring joins, only one of the files that fit can go first. Loose rings need a parking move, unless a well chosen copy is
deleted. Some copies lie among other files of their type, where only checksums tell them apart.

Every instance can be won: each folder can hold its final load, deleting a duplicate leaves a slot to park in, and the
budget covers the fewest moves under the best choice of surviving copies.
"""

import re
from collections import Counter
from collections.abc import Generator
from itertools import pairwise, product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

Places = dict[str, str]  # the folder of each file
ROOT = "/disk"
FOLDERS = (
    "media docs work misc inbox share temp stash desk vault lab attic pics art bin box cache camp club den dump extra "
    "fun games home hub jobs keep lib mail news pile pool queue rack safe shed shelf shop site store team tray web yard"
).split()
TYPES = (  # all 3 letters
    "jpg txt pdf csv wav zip png log doc xml gif mov ini avi bak bmp cfg css dat dll eml eps exe ico iso jar key odt "
    "ogg otf ppt psd rar raw rtf sql srt svg tar tex tif tsv ttf xls yml"
).split()
STEMS = "plan trip memo scan draft bill map song note chart demo menu logo form card quiz talk poem deck clip".split()
NAMES = [stem + ending for stem in STEMS for ending in ("", "_copy", "_old", "_final", "_new")]


def misplaced(places: Places, policy: dict[str, str]) -> dict[str, str]:
    """The home of each file that is away from it."""
    return {name: policy[name[-3:]] for name, folder in places.items() if policy.get(name[-3:], folder) != folder}


def with_room(places: Places, capacity: dict[str, int]) -> list[str]:
    loads = Counter(places.values())
    return [folder for folder, slots in capacity.items() if loads.get(folder, 0) < slots]


def moves_needed(places: Places, policy: dict[str, str], capacity: dict[str, int]) -> int:
    """One move for each misplaced file, and one parking move for each linked group of folders that are all full."""
    trips = [{places[name], home} for name, home in misplaced(places, policy).items()]
    groups: list[set[str]] = []
    for trip in trips:
        joined = trip.union(*(group for group in groups if group & trip))
        groups = [group for group in groups if not group & trip] + [joined]
    roomy = with_room(places, capacity)
    return len(trips) + sum(group.isdisjoint(roomy) for group in groups)


def survivor_choices(places: Places, policy: dict[str, str], checksums: dict[str, str]) -> list[Places]:
    """The sensible ways to keep one copy of everything. Keeping a copy that is at home is never worse."""
    away = misplaced(places, policy)
    copies: dict[str, list[str]] = {}
    for name in places:
        copies.setdefault(checksums[name], []).append(name)
    candidates = [[name for name in names if name not in away][:1] or names for names in copies.values()]
    return [{name: places[name] for name in kept} for kept in product(*candidates)]


class FileTidy(Task):
    """The policy gives some file types a home folder. Leave exactly one copy of each file of those types, in its
    home, then finish. Files are copies exactly when their checksums match, whatever their names. A file takes one of
    its folder's slots; subfolders take none. Only moves spend budget. You lose if you delete a file's last copy, move
    or delete a file of a type not in the policy, or finish with the policy unmet.
    """

    revision = 2
    levels = Levels(
        depth=(1, 3),
        plain_folders=(1, 1, 1, 1, 2, 2, 2, 2, 2, 2),  # those that are no type's home, besides the root
        trail=(1, 2, 1, 2, 2, 2, 3, 3, 3, 3),
        rings=(0, 0, 1, 1, 2, 3, 3, 4, 5, 6),
        largest_ring=(2, 2, 2, 3, 3, 3, 3, 3, 4, 4),
        loose_rings=(0, 0, 0, 1, 1, 1, 1, 1, 2, 2),
        crowded_homes=(1, 1, 2, 2, 2, 2, 2, 2, 2, 2),  # each holds two copies of one file, among some single files
        singles=(6, 5, 4, 4, 3, 3, 3, 3, 3, 3),
        home_pairs=(0, 1, 1, 1, 1, 1, 2, 2, 2, 2),
        away_pairs=(0, 0, 0, 1, 1, 1, 1, 1, 2, 2),
        others=(1, 5),
        spare=(2, 2, 1, 1, 0, 0, 0, 0, 0, 0),
        turns=(12, 15, 20, 29, 35, 42, 48, 54, 76, 85),
    ).up_to(
        20,
        trail=4,
        rings=(7, 7, 7, 7, 7, 7, 7, 8, 8, 8),
        loose_rings=(2, 3, 3, 3, 3, 4, 4, 4, 4, 4),
        away_pairs=(2, 3, 4, 5, 6, 6, 7, 6, 7, 8),
        turns=tuple(range(95, 145, 5)),
    )

    def generate(self, rng: Random) -> None:
        self.scatter(rng)
        choices = survivor_choices(self.places, self.policy, self.checksums)
        self.budget = min(moves_needed(kept, self.policy, self.capacity) for kept in choices) + self.level.spare
        self.untidy_at_start = self.count_untidy()
        self.seen_folders = [ROOT, *self.subfolders(ROOT)]
        self.seen_files = self.files_in(ROOT)

    def draw_routes(self, rng: Random, unused: list[str]) -> tuple[list[list[str]], list[list[str]]]:
        """The trail with its rings, and the loose rings. A file of each type on a route lies in the next one's home."""
        level, sizes = self.level, (max(2, self.level.largest_ring - 1), self.level.largest_ring)
        linked = [[unused.pop() for _ in range(level.trail)]]
        for _ in range(level.rings):
            joint = rng.choice(sorted({kind for route in linked for kind in route}))
            linked.append([joint, *(unused.pop() for _ in range(rng.randint(*sizes) - 1)), joint])
        loose = [[unused.pop() for _ in range(rng.randint(2, 3))] for _ in range(level.loose_rings)]
        return linked, [[*ring, ring[0]] for ring in loose]

    def scatter(self, rng: Random) -> None:
        level, unnamed, folders = self.level, rng.sample(TYPES, len(TYPES)), [ROOT]
        linked, loose = self.draw_routes(rng, unnamed)
        crowded = [linked[0][0], *(unnamed.pop() for _ in range(level.crowded_homes - 1))]
        named = [kind for kind in TYPES if kind not in unnamed]
        for word in rng.sample(FOLDERS, len(named) + level.plain_folders):
            folders.append(rng.choice([path for path in folders if path.count("/") <= level.depth]) + f"/{word}")
        homes = dict(zip(named, rng.sample(folders[1:], len(named)), strict=True))
        tight = {homes[kind] for route in linked for kind in route}  # extra copies would free slots there
        outside = [path for path in folders if path not in tight]
        contents = [(kind, [homes[host]]) for ring in loose for kind, host in pairwise(ring)]  # a type, and its copies
        for kind, spots in rng.sample(contents, level.away_pairs):
            spots.append(rng.choice([path for path in outside if path not in (homes[kind], spots[0])]))
        contents += [(kind, [homes[host]]) for route in linked for kind, host in pairwise(route)]
        contents.append((linked[0][-1], [rng.choice([path for path in outside if path != homes[crowded[-1]]])]))
        for kind in crowded:
            contents += [(kind, [homes[kind]] * copies) for copies in (2, *[1] * level.singles)]
        contents += [(kind, [homes[kind], rng.choice(outside)]) for kind in rng.choices(named, k=level.home_pairs)]
        contents += [(kind, [rng.choice(folders)]) for kind in rng.choices(unnamed, k=level.others)]
        stems, codes = rng.sample(NAMES, len(NAMES)), rng.sample(range(0x1000, 0x10000), len(contents))
        files = [(f"{stems.pop()}.{kind}", spot, i) for i, (kind, spots) in enumerate(contents) for spot in spots]
        self.policy = dict(sorted(homes.items()))
        self.places = {name: spot for name, spot, _ in files}
        self.checksums = {name: f"{codes[index]:x}" for name, _, index in files}
        first, last = Counter(self.places.values()), Counter(homes.get(kind, spots[0]) for kind, spots in contents)
        self.capacity = {path: max(1, first[path], last[path]) for path in folders}

    def subfolders(self, folder: str) -> list[str]:
        return sorted(path for path in self.capacity if path.rpartition("/")[0] == folder)

    def files_in(self, folder: str) -> list[str]:
        return sorted(name for name, place in self.places.items() if place == folder)

    def usage(self, folder: str) -> str:
        return f"{folder}: {len(self.files_in(folder))} of {self.capacity[folder]} slots used."

    def listing(self, folder: str) -> str:
        files = [f"File: {name}, checksum {self.checksums[name]}" for name in self.files_in(folder)]
        return "\n".join([self.usage(folder), *(f"Subfolder: {path}" for path in self.subfolders(folder)), *files])

    def count_untidy(self) -> int:
        away = {self.checksums[name] for name in misplaced(self.places, self.policy)}
        copies = Counter(self.checksums[name] for name in self.places)
        return sum(number > 1 or checksum in away for checksum, number in copies.items())

    def go_on(self, text: str) -> Outcome:
        return Outcome(text, max(0.0, 1 - self.count_untidy() / self.untidy_at_start))

    def goal(self) -> str:
        return f"Policy: {', '.join(f'{kind} -> {home}' for kind, home in self.policy.items())}."

    def opening(self) -> str:
        return self.listing(ROOT)

    @command("list {folder}", folder="seen_folders")
    def list_folder(self, folder: str) -> Outcome:
        """See a folder's slots, subfolders and files."""
        self.seen_folders = sorted({*self.seen_folders, *self.subfolders(folder)})
        self.seen_files = sorted({*self.seen_files, *self.files_in(folder)})
        return self.go_on(self.listing(folder))

    @command("move {file} {folder}", cost=1, file="seen_files", folder="seen_folders")
    def move(self, file: str, folder: str) -> Outcome:
        """Move a listed file to another listed folder with a free slot."""
        source = self.places[file]
        if folder == source or folder not in with_room(self.places, self.capacity):
            reason = "already holds that file" if folder == source else "is full"
            return Outcome.refused(f"{folder} {reason}. Choose another folder with a free slot.")
        if file[-3:] not in self.policy:
            return Outcome.lost(f"The policy does not cover {file}. You lose.")
        self.places[file] = folder
        return self.go_on(f"Moved {file}. {self.usage(source)} {self.usage(folder)}")

    @command("delete {file}", file="seen_files")
    def delete(self, file: str) -> Outcome:
        """Remove a listed file for good."""
        if file[-3:] not in self.policy:
            return Outcome.lost(f"The policy does not cover {file}. You lose.")
        if sum(self.checksums[name] == self.checksums[file] for name in self.places) == 1:
            return Outcome.lost(f"{file} was the last copy. You lose.")
        folder = self.places.pop(file)
        self.seen_files = [name for name in self.seen_files if name != file]
        return self.go_on(f"Deleted {file}. {self.usage(folder)}")

    @command("finish")
    def finish(self) -> Outcome:
        """Have the tree judged."""
        if self.count_untidy():
            return Outcome.lost("A file is still duplicated or away from its home. You lose.")
        return Outcome.won("The policy is met. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    policy = dict(re.findall(r"(\w+) -> (/[\w/]+)", opening))
    places: Places = {}
    checksums: dict[str, str] = {}
    capacity: dict[str, int] = {}
    folders = [ROOT]
    for folder in folders:  # grows as subfolders are found
        listing = opening if folder == ROOT else (yield f"list {folder}")
        capacity[folder] = int(re.findall(r"of (\d+) slots used", listing)[0])
        folders.extend(re.findall(r"Subfolder: (/[\w/]+)", listing))
        for name, checksum in re.findall(r"File: (\S+), checksum (\w+)", listing):
            places[name], checksums[name] = folder, checksum
    kept = min(survivor_choices(places, policy, checksums), key=lambda choice: moves_needed(choice, policy, capacity))
    for name in places:
        if name not in kept:
            yield f"delete {name}"
    while needed := moves_needed(kept, policy, capacity):
        away, roomy = misplaced(kept, policy), with_room(kept, capacity)
        for name, folder in [*away.items(), *product(away, roomy)]:  # homeward moves first, then parking
            if folder in roomy and moves_needed(kept | {name: folder}, policy, capacity) < needed:
                break
        kept[name] = folder
        yield f"move {name} {folder}"
    yield "finish"
