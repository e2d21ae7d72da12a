"""FlakyApi: keep an exact ledger of unsent, doubtful and stored rows while copies time out.

An outage covers a full batch's worth of the rows sent, so small batches meet no fewer doubtful rows. Each such row is
lost half of the time, whatever happens to the others. Revisions start at random, so they compare only within a
customer.

Every instance can be won: read all pages, copy full batches, and after a timeout wait, check and requeue what is
missing. Whatever happens to the rows, a timeout adds one wait, one check and at most one copy. The budget covers
those, the pages, the batches and the waits that the rate limit forces.
"""

import re
from collections import Counter
from collections.abc import Generator
from itertools import pairwise
from math import ceil
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names, labels, listed

SURNAMES = ("Diaz", "Ito", "Shah")
FATES = ("stored", "lost", "delayed", "lost")  # a level uses the first two, or all


class FlakyApi(Task):
    """Copy the newest (highest) revision of every customer from a paged source to an empty target, exactly once, then
    finish. Pages may overlap. Storing a duplicate or an outdated row loses. If a copy times out, each of its rows may
    be stored, lost, or delayed until your next wait. Finishing with a customer missing or a row still delayed loses.

    Fetch, copy and check each use a call. With no calls left, they spend budget but do nothing.
    """

    revision = 2
    levels = Levels(
        customers=(3, 5, 8, 11, 14, 18, 22, 28, 34, 40),
        pages=(2, 2, 3, 4, 5, 5, 6, 7, 8, 9),
        batch=(2, 2, 2, 3, 3, 3, 4, 4, 4, 4),
        timeouts=(1, 1, 2, 2, 3, 3, 4, 5, 6, 7),
        timeout_gap=(2, 2, 2, 2, 1, 1, 1, 1, 1, 1),
        fates=(2, 2, 4, 4, 4, 4, 4, 4, 4, 4),
        calls=(5, 5, 5, 4, 4, 4, 3, 3, 3, 3),
        repeats=(0, 0, 1, 2, 3, 4, 5, 6, 8, 10),
        outdated=(2, 2, 3, 3, 4, 6, 8, 10, 13, 16),
        turns=(14, 70),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.fill_source(rng)
        batches = ceil(level.customers / level.batch)
        full = range(level.customers // level.batch)
        failing = sorted(rng.sample(full, level.timeouts))
        while any(later - earlier < level.timeout_gap for earlier, later in pairwise(failing)):
            failing = sorted(rng.sample(full, level.timeouts))
        self.outages = [place for place in range(level.customers) if place // level.batch in failing]
        self.fates = rng.choices(FATES[: level.fates], k=level.customers + level.batch)  # by place among the rows sent
        calls = level.pages + batches + 2 * level.timeouts
        self.budget = calls + calls // level.calls + level.timeouts
        self.calls_left, self.rows_sent = level.calls, 0
        self.cursors = list(self.pages)[:1]
        self.seen: list[str] = []
        self.target: list[str] = []
        self.delayed: list[str] = []
        self.confirmed: set[str] = set()

    def fill_source(self, rng: Random) -> None:
        level = self.level
        tokens = [f"{label[0]}{rng.randint(2, 9)}{label[1]}" for label in labels(rng, 70)]
        people = [f"{name} {surname}" for name in first_names(rng, 24) for surname in SURNAMES]
        customers = rng.sample(people, level.customers)
        self.rows: dict[str, tuple[str, int]] = {}
        self.newest: list[str] = []
        for customer, versions in Counter(customers + rng.choices(customers, k=level.outdated)).items():
            lowest = rng.randint(1, 20)
            for revision in sorted(rng.sample(range(lowest, lowest + versions + 1), versions)):
                row = tokens.pop()
                self.rows[row] = (customer, revision)
            self.newest.append(row)
        cursors = [f"cur{tokens.pop()}" for _ in range(level.pages)]
        homes = cursors + rng.choices(cursors, k=len(self.rows) - len(cursors))
        placed = list(zip(rng.sample(list(self.rows), len(self.rows)), homes, strict=True))
        for row, home in rng.sample(placed, level.repeats):
            placed.append((row, rng.choice([cursor for cursor in cursors if cursor != home])))
        rng.shuffle(placed)
        self.pages = {cursor: [row for row, home in placed if home == cursor] for cursor in cursors}

    def goal(self) -> str:
        limits = f"A batch holds up to {self.level.batch} different ids. Calls between waits: {self.level.calls}."
        return f"{limits} Timeouts: at most {self.level.timeouts} if you send full batches, or else maybe more."

    def opening(self) -> str:
        return f"First cursor: {self.cursors[0]}. Calls left: {self.calls_left}."

    def respond(self, text: str) -> Outcome:
        return Outcome(f"{text}\nCalls left: {self.calls_left}.", len(self.confirmed) / len(self.newest))

    def admit(self, ids: list[str]) -> Outcome | None:
        """Use up a call, or else return the reason why it cannot be made."""
        if len(ids) > self.level.batch or len(set(ids)) < len(ids):
            return Outcome.refused(f"Give up to {self.level.batch} ids, with none repeated.")
        if not self.calls_left:
            return self.respond("Rate limited; nothing was done.")
        self.calls_left -= 1
        return None

    def store(self, ids: list[str], text: str) -> Outcome:
        """Write rows to the target, and answer with the text unless that loses."""
        for row in ids:
            if row not in self.newest:
                return Outcome.lost(f"The outdated row {row} was stored. You lose.")
            if row in self.target:
                return Outcome.lost(f"Row {row} was stored twice. You lose.")
            self.target.append(row)
        return self.respond(text)

    @command("fetch {cursor}", cost=1, cursor="cursors")
    def fetch(self, cursor: str) -> Outcome:
        """List a page of rows, and the next cursor."""
        if (obstacle := self.admit([])) is not None:
            return obstacle
        self.seen = sorted({*self.seen, *self.pages[cursor]})
        lines = ["{}: {} rev {}".format(row, *self.rows[row]) for row in self.pages[cursor]]
        following = dict(pairwise(self.pages)).get(cursor)
        if following and following not in self.cursors:
            self.cursors.append(following)
        return self.respond("\n".join([*lines, f"Next cursor: {following}." if following else "End."]))

    @command("copy {ids}", cost=1, ids="seen")
    def copy(self, ids: list[str]) -> Outcome:
        """Send a batch of rows that you have seen."""
        if (obstacle := self.admit(ids)) is not None:
            return obstacle
        first, self.rows_sent = self.rows_sent, self.rows_sent + len(ids)
        if not any(first <= place < self.rows_sent for place in self.outages):
            self.confirmed.update(ids)
            return self.store(ids, f"Stored: {' '.join(ids)}.")
        fates = dict(zip(ids, self.fates[first:], strict=False))
        self.delayed += [row for row in ids if fates[row] == "delayed"]
        return self.store([row for row in ids if fates[row] == "stored"], "Timed out.")

    @command("check {ids}", cost=1, ids="seen")
    def check(self, ids: list[str]) -> Outcome:
        """See which rows of a batch are in the target now."""
        if (obstacle := self.admit(ids)) is not None:
            return obstacle
        present = [row for row in ids if row in self.target]
        absent = [row for row in ids if row not in self.target]
        self.confirmed.update(present)
        return self.respond(f"In the target: {listed(present, ' ')}. Not in it: {listed(absent, ' ')}.")

    @command("wait", cost=1)
    def wait(self) -> Outcome:
        """Restore your calls, and let all delayed rows be stored."""
        arriving, self.delayed, self.calls_left = self.delayed, [], self.level.calls
        return self.store(arriving, "You waited.")

    @command("finish")
    def finish(self) -> Outcome:
        """End the job, and have the target judged."""
        if self.delayed:
            return Outcome.lost("A row is still delayed. You lose.")
        if missing := len(self.newest) - len(self.target):
            return Outcome.lost(f"Customers missing: {missing}. You lose.")
        return Outcome.won("The target holds each customer's newest row once. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    size, reply = int(re.findall(r"holds up to (\d+)", opening)[0]), opening

    def call(request: str, previous_reply: str) -> Generator[str, str, str]:
        if "Calls left: 0" in previous_reply:
            yield "wait"
        return (yield request)

    newest: dict[str, tuple[int, str]] = {}
    while cursor := re.search(r"(?:First|Next) cursor: (\w+)", reply):
        reply = yield from call(f"fetch {cursor[1]}", reply)
        for row, customer, revision in re.findall(r"(\w+): (\w+ \w+) rev (\d+)", reply):
            newest[customer] = max(newest.get(customer, (0, "")), (int(revision), row))
    queue = [row for _, row in newest.values()]
    while queue:
        batch, queue = queue[:size], queue[size:]
        reply = yield from call(f"copy {' '.join(batch)}", reply)
        if "Timed out" in reply:
            yield "wait"
            reply = yield f"check {' '.join(batch)}"
            absent = re.findall(r"Not in it: ([^.]*)\.", reply)[0].split()
            queue = [row for row in batch if row in absent] + queue
    yield "finish"
