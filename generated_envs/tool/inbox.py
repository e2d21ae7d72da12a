"""Inbox: track what several people believe when each has seen only part of a thread.

A thread starts with a plain price that everyone sees and nobody cancels, so every walk back through it ends. The walks
end at several different mails, and most mails come to one of two prices, so someone who missed the deciding mail is
about as likely to be right as wrong. The budget covers every mail that the walks reach, which is the same in whatever
order the people are taken.

At the higher levels, half the threads turn on who saw a cancellation, and the others on a cancellation that was itself
cancelled: without that detail, the verdict would differ.
"""

import re
from collections.abc import Callable, Generator, Iterable
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names, numbers_in

Thread = dict[int, list[str]]  # each mail's readers, with the sender first
Reply = tuple[int, list[str]]  # a price, and people in sorted order
TOPICS = ("rent", "paint", "flights", "lunch", "chairs", "hotel", "repairs", "printer")
SMALL_TALK = ("Thanks, everyone.", "I am out on Friday.", "Who has my stapler?", "Shall we meet next week?")


def price_in(number: int, body_of: Callable[[int], str]) -> int:
    body = body_of(number)
    if link := re.search(r"(\d+) (more|less) than in mail (\d+)", body):
        return price_in(int(link[3]), body_of) + int(link[1]) * (1 if link[2] == "more" else -1)
    return numbers_in(body)[0]


def believed_mail(numbers: Iterable[int], body_of: Callable[[int], str]) -> int:
    left = sorted(numbers)
    while not (body := body_of(left[-1])).startswith(("The price", "Correction")):
        cancelled = [int(number) for number in re.findall(r"Cancel mail (\d+)", body)]
        left = [number for number in left[:-1] if number not in cancelled]
    return left[-1]


def believed_mails(thread: Thread, body_of: Callable[[int], str]) -> dict[str, int]:
    """Where each person's walk ends."""
    views = {name: [number for number in thread if name in thread[number]] for name in sorted(thread[min(thread)])}
    return {name: believed_mail(view, body_of) for name, view in views.items()}


def verdict(thread: Thread, body_of: Callable[[int], str]) -> Reply:
    """The true price, and the people who believe another."""
    truth = price_in(believed_mail(thread, body_of), body_of)
    return truth, [name for name, mail in believed_mails(thread, body_of).items() if price_in(mail, body_of) != truth]


def if_all_saw_cancellations(thread: Thread, bodies: dict[int, str]) -> Reply:
    shared = {mail: thread[min(thread)] if bodies[mail].startswith("Cancel") else thread[mail] for mail in thread}
    return verdict(shared, bodies.__getitem__)


def if_cancellations_were_final(thread: Thread, bodies: dict[int, str]) -> Reply:
    undoings = {f"Cancel mail {mail}." for mail in thread if bodies[mail].startswith("Cancel")}
    return verdict({mail: thread[mail] for mail in thread if bodies[mail] not in undoings}, bodies.__getitem__)


class Inbox(Task):
    """Each thread is about one price. You have all its mails, but each person has only those they sent or received.
    A person goes through their mails from the highest number down, skips any cancelled by a mail they have not
    skipped, and believes the first price they reach. The true price is found the same way from all the mails. A price
    such as "5 more than in mail 3" builds on that mail's price, even if it was cancelled.

    In each thread, send the true price to exactly those who believe another, or nothing if nobody does. Then finish.
    """

    revision = 2
    levels = Levels(
        threads=(1, 1, 1, 2, 2, 2, 3, 3, 3, 4),
        mails=(4, 5, 8, 9, 11, 13, 14, 17, 22, 28),
        people=(5, 5, 6, 6, 6, 6, 7, 7, 9, 11),
        audience=(1, 2, 2, 2, 2, 3, 3, 3, 4, 4),  # the most recipients of a mail
        endings=(4, 4, 5, 4, 4, 4, 4, 4, 4, 5),  # the fewest different mails at which the walks end
        talk=(0, 1, 1, 1, 1, 1, 1, 1, 1, 1),  # whether some mails are small talk
        cancels=(0, 0, 1, 1, 1, 2, 2, 2, 2, 2),  # with 2, a cancellation can be cancelled
        links=(0, 0, 0, 1, 1, 2, 2, 3, 3, 4),
        most_reads=(4, 5, 7, 8, 9, 10, 11, 13, 17, 22),
        subtle=(0, 0, 0, 0, 0, 0, 1, 1, 1, 1),  # whether each thread turns on a detail of cancelling
        spare=(2, 1, 1, 1, 1, 1, 1, 0, 0, 0),
        turns=(10, 11, 14, 26, 29, 31, 47, 53, 66, 100),
    ).up_to(20, mails=60, people=16, audience=8, endings=8, links=8, most_reads=46, turns=210)

    def generate(self, rng: Random) -> None:
        level = self.level
        self.people = sorted(first_names(rng, level.people))
        self.threads: dict[str, Thread] = {}
        self.bodies: dict[int, str] = {}
        self.due: dict[str, Reply] = {}
        self.sent: dict[str, Reply] = {}
        self.listed: list[int] = []
        self.has_been_read: dict[int, bool] = {}  # of the mails that matter
        numbers = rng.sample(range(1, level.threads * level.mails + 1), level.threads * level.mails)
        for index, topic in enumerate(rng.sample(TOPICS, level.threads)):
            while topic not in self.threads:
                thread = self.draw_thread(rng, sorted(numbers[index :: level.threads]))
                self.keep_if_fit(topic, thread, may_be_quiet=index > 0)
        self.threads = dict(sorted(self.threads.items()))
        self.budget = len(self.has_been_read) + level.spare

    def draw_thread(self, rng: Random, numbers: list[int]) -> Thread:
        """Write the bodies and return the readers."""
        level, bodies = self.level, self.bodies
        thread = {numbers[0]: rng.sample(self.people, len(self.people))}
        lowest = rng.randint(200, 700)
        prices = range(lowest, lowest + 90)
        rivals = rng.sample(prices, 2)
        bodies[numbers[0]] = f"The price is {rivals[0]}."
        links = {numbers[0]: 0}  # for each priced mail, how far it is from a plain price
        cancellable: list[int] = []
        for number in numbers[1:]:
            weights = (level.talk, 3, 3 if level.links else 0, 3 if level.cancels and cancellable else 0)
            kind = rng.choices(("talk", "price", "link", "cancel"), weights)[0]
            senders = audience = self.people
            if kind == "talk":
                bodies[number] = rng.choice(SMALL_TALK)
            elif kind == "price":
                bodies[number], links[number] = f"The price is {rng.choice(rivals)}.", 0
            elif kind == "link":
                base = rng.choice([mail for mail in links if links[mail] < level.links][-2:])
                senders = audience = thread[base]
                old = price_in(base, bodies.__getitem__)
                change = rng.choice(rivals) - old or rng.choice([price for price in prices if price != old]) - old
                bodies[number] = f"Correction: {abs(change)} {'more' if change > 0 else 'less'} than in mail {base}."
                links[number] = links[base] + 1
            else:
                target = rng.choice(cancellable[-3:])
                senders, audience = thread[target], rng.choice((thread[target], self.people))
                bodies[number] = f"Cancel mail {target}."
            if number in links or (kind == "cancel" and level.cancels == 2):
                cancellable.append(number)
            sender = rng.choice(senders)
            others = [name for name in audience if name != sender]
            size = min(len(others), rng.randint(2 if kind == "link" else 1, level.audience))
            thread[number] = [sender, *rng.sample(others, size)]
        return thread

    def keep_if_fit(self, topic: str, thread: Thread, may_be_quiet: bool) -> None:
        level = self.level
        if len(set(believed_mails(thread, self.bodies.__getitem__).values())) < level.endings:
            return
        needed: dict[int, str] = {}
        truth, misinformed = verdict(thread, lambda number: needed.setdefault(number, self.bodies[number]))
        text = " ".join(needed.values())
        too_plain = (level.cancels and "Cancel" not in text) or (level.links and "Correction" not in text)
        if too_plain or not level.most_reads // 2 < len(needed) <= level.most_reads:
            return
        simplified = (if_all_saw_cancellations, if_cancellations_were_final)[len(self.threads) % 2]
        if level.subtle and simplified(thread, self.bodies) == (truth, misinformed):
            return
        if (misinformed or may_be_quiet) and misinformed != self.people:
            self.threads[topic] = thread
            self.has_been_read |= dict.fromkeys(needed, False)
            if misinformed:
                self.due[topic] = truth, misinformed

    def goal(self) -> str:
        return f"Threads: {', '.join(f'{topic} ({len(thread)} mails)' for topic, thread in self.threads.items())}."

    def header(self, mail: int) -> str:
        sender, *recipients = next(thread[mail] for thread in self.threads.values() if mail in thread)
        return f"{mail} {sender} > {', '.join(sorted(recipients))}"

    def share_read(self) -> float:
        return sum(self.has_been_read.values()) / len(self.has_been_read)

    @command("open {thread}", thread="threads")
    def open_thread(self, thread: str) -> Outcome:
        """List a thread's mails, as: number sender > recipients."""
        self.listed = sorted({*self.listed, *self.threads[thread]})
        return Outcome("\n".join(map(self.header, self.threads[thread])), self.share_read())

    @command("read {mail}", cost=1, mail="listed")
    def read(self, mail: int) -> Outcome:
        """Read a mail of an opened thread, by its number."""
        if mail in self.has_been_read:
            self.has_been_read[mail] = True
        return Outcome(f"{self.header(mail)}\nBody: {self.bodies[mail]}", self.share_read())

    @command("send {thread} {price} to {people}", thread="threads", price=lambda _, rng: rng.randint(10, 999),
             people="people")  # fmt: skip
    def send(self, thread: str, price: int, people: list[str]) -> Outcome:
        """Send your only reply in a thread. Name each person once."""
        if thread in self.sent:
            return Outcome.refused(f"You have already replied in {thread}. Turn to another thread, or finish.")
        if len(set(people)) < len(people):
            return Outcome.refused("Name each person only once.")
        self.sent[thread] = price, sorted(people)
        return Outcome("Sent.", self.share_read())

    @command("finish")
    def finish(self) -> Outcome:
        """Have your replies judged."""
        if wrong := [topic for topic in self.threads if self.sent.get(topic) != self.due.get(topic)]:
            return Outcome.lost(f"Threads not handled as due: {', '.join(wrong)}. You lose.")
        return Outcome.won("Everyone now has the true prices. You win.")


def next_to_read(thread: Thread, bodies: dict[int, str]) -> int | None:
    """The first unread mail that the verdict depends on."""
    try:
        verdict(thread, bodies.__getitem__)
    except KeyError as unread:
        return int(unread.args[0])
    return None


def solve(opening: str) -> Generator[str, str, None]:
    bodies: dict[int, str] = {}
    for topic in re.findall(r"(\w+) \(\d+ mails\)", opening):
        headers = re.findall(r"(\d+) (\w+ > .*)", (yield f"open {topic}"))
        thread = {int(number): re.findall(r"\w+", names) for number, names in headers}
        while mail := next_to_read(thread, bodies):
            bodies[mail] = re.findall(r"Body: (.*)", (yield f"read {mail}"))[0]
        truth, misinformed = verdict(thread, bodies.__getitem__)
        if misinformed:
            yield f"send {topic} {truth} to {' '.join(misinformed)}"
    yield "finish"
