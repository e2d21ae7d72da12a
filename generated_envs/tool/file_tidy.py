"""FileTidy: order deletes and moves when space is scarce.

Every instance can be won: each folder can hold its final load, deleting a duplicate leaves a slot to park in, and the
budget covers the fewest moves under the best choice of surviving copies.
"""

import re
from collections import Counter
from collections.abc import Generator
from itertools import product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

Places = dict[str, str]  # the folder of each file
ROOT = "/disk"
FOLDERS = ("media", "docs", "work", "misc", "inbox", "share", "temp", "stash", "desk", "vault", "lab", "attic", "pics")
TYPES = ("jpg", "txt", "pdf", "csv", "wav", "zip", "png", "log", "doc", "xml", "gif", "mov", "ini")  # all 3 letters
STEMS = ("plan", "trip", "memo", "scan", "draft", "bill", "map", "song", "note", "chart", "demo", "menu")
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

    levels = Levels(
        folders=(3, 14),
        depth=(1, 3),
        types=(1, 10),
        strays=(1, 2, 2, 2, 2, 3, 3, 3, 4, 4),
        rings=(0, 0, 1, 1, 2, 2, 3, 3, 4, 5),
        home_pairs=(1, 1, 1, 1, 1, 2, 2, 2, 2, 2),
        away_pairs=(0, 0, 0, 1, 1, 1, 2, 2, 3, 3),
        others=(1, 5),
        spare=(2, 2, 1, 1, 0, 0, 0, 0, 0, 0),
        hasty_failures=(0, 0, 0, 0, 1, 1, 2, 3, 4, 5),
        turns=(12, 60),
    )

    def generate(self, rng: Random) -> None:
        for _ in range(15):  # every draw can be won; prefer one on which hasty play overspends
            self.scatter(rng)
            choices = survivor_choices(self.places, self.policy, self.checksums)
            budget = min(moves_needed(kept, self.policy, self.capacity) for kept in choices) + self.level.spare
            if all(self.hasty_moves(rng, rng.choice(choices)) > budget for _ in range(self.level.hasty_failures)):
                break
        self.budget = budget
        self.untidy_at_start = self.count_untidy()
        self.seen_folders = [ROOT, *self.subfolders(ROOT)]
        self.seen_files = self.files_in(ROOT)

    def scatter(self, rng: Random) -> None:
        level, folders = self.level, [ROOT]
        for word in rng.sample(FOLDERS, level.folders - 1):
            folders.append(rng.choice([path for path in folders if path.count("/") <= level.depth]) + f"/{word}")
        named = rng.sample(TYPES, level.types)
        homes = dict(zip(named, rng.sample(folders[1:], level.types), strict=True))
        contents: list[tuple[str, list[str]]] = []  # a type, and the folders that hold a copy
        for _ in range(level.rings):
            ring = rng.sample(named, rng.randint(2, 3))
            contents += [(kind, [homes[ring[index - 1]]]) for index, kind in enumerate(ring)]
        for kind, spots in rng.sample(contents, level.away_pairs):
            spots.append(rng.choice([path for path in folders if path not in (homes[kind], spots[0])]))
        strays = rng.choices(named, k=level.strays)
        contents += [(kind, [rng.choice([path for path in folders if path != homes[kind]])]) for kind in strays]
        for index, kind in enumerate(rng.choices(named, k=level.home_pairs)):
            contents.append((kind, [homes[kind], homes[strays[index]]]))  # the extra copy takes a stray's slot
        contents += [(kind, [homes[kind]]) for kind in rng.choices(named, k=rng.randint(0, 1))]
        unnamed = [kind for kind in TYPES if kind not in homes]
        contents += [(kind, [rng.choice(folders)]) for kind in rng.choices(unnamed, k=level.others)]
        stems, codes = rng.sample(NAMES, 40), rng.sample(range(0x1000, 0x10000), len(contents))
        files = [(f"{stems.pop()}.{kind}", spot, i) for i, (kind, spots) in enumerate(contents) for spot in spots]
        self.policy = dict(sorted(homes.items()))
        self.places = {name: spot for name, spot, _ in files}
        self.checksums = {name: f"{codes[index]:x}" for name, _, index in files}
        first, last = Counter(self.places.values()), Counter(homes.get(kind, spots[0]) for kind, spots in contents)
        self.capacity = {path: max(1, first[path], last[path]) for path in folders}

    def hasty_moves(self, rng: Random, places: Places) -> int:
        """The moves spent by a player who sends home any file that fits, and plans only once stuck."""
        roomy = with_room(places, self.capacity)
        if ready := [(name, home) for name, home in misplaced(places, self.policy).items() if home in roomy]:
            return 1 + self.hasty_moves(rng, places | dict([rng.choice(ready)]))
        return moves_needed(places, self.policy, self.capacity)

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
