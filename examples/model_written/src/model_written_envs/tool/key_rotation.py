"""KeyRotation: park bystanders to free slots, replace a leaked key, and put everything back without an outage.

Every instance can be won. Disjoint trees grow from the affected servers. Every server has a pinned caller, whose key
serves for parking, and every bystander has a key of its own, so parking it frees a slot. Each full server that needs
room has one bystander whose subtree ends in free slots. Dropping 'leaked' gives the slots back, so the parkings can be
undone in reverse. The budget covers every server connected to the leak, dead ends included.

Senders of 'leaked' may switch only to 'fresh', since parking them instead would bypass the trees.
"""

import re
from collections.abc import Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

Caller = tuple[str, str, bool, list[str]]  # name, key, whether it is pinned, and its other servers
View = tuple[bool, list[Caller]]  # whether a server has a free slot, and its callers
Step = tuple[str, str]  # a command, and the command that undoes it
LEAKED, FRESH = "leaked", "fresh"
SERVERS = (
    "altair antares aquila ara atlas auriga capella carina castor cetus corvus cygnus deneb dorado draco gemma "
    "hydra lepus lupus lynx lyra mira mizar norma orion pavo pollux rigel sirius spica vega vela"
).split()
ROLES = "audit auth blog cart chat cron docs feed forum index logs mail maps news pay photo shop stats sync wiki"
CLIENTS = [f"{role}{number}" for role in ROLES.split() for number in range(1, 10)]


class KeyRotation(Task):
    """Replace the key 'leaked' with 'fresh' in every client and server that has it. Clients that send 'leaked' link
    all those servers to the reported one. Each client sends one key to all servers it calls: you lose at once if one
    of them does not accept it. A server accepts one key per slot.

    You may move other keys to make room, but in the end all else must be as it began. Pinned clients cannot be
    switched. 'leaked' cannot be added or switched to, and its senders can switch only to 'fresh'.
    """

    levels = Levels(
        affected=(2, 2, 2, 3, 3, 3, 3, 4, 4, 4),
        parkings=(1, 1, 2, 2, 3, 4, 5, 5, 6, 7),
        chain=(1, 1, 2, 2, 2, 3, 3, 4, 4, 4),
        forks=(0, 0, 0, 0, 1, 1, 1, 2, 2, 2),
        dead_ends=(0, 1, 1, 2, 2, 2, 3, 3, 4, 4),
        unrelated=(2, 10),
        most_slots=(4, 4, 4, 4, 5, 5, 5, 5, 5, 5),
        turns=(30, 100),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        server_names = iter(rng.sample(SERVERS, len(SERVERS)))
        client_names = iter(rng.sample(CLIENTS, len(CLIENTS)))
        key_numbers = iter(rng.sample(range(10, 1000), len(CLIENTS)))
        self.accepts: dict[str, list[str]] = {}
        self.sends: dict[str, str] = {}
        self.calls: dict[str, list[str]] = {}

        def new_servers(number: int) -> list[str]:
            names = [next(server_names) for _ in range(number)]
            self.accepts.update({name: [] for name in names})
            return names

        def new_client(servers: list[str], key: str = "") -> str:
            client, key = next(client_names), key or f"k{next(key_numbers)}"
            self.sends[client], self.calls[client] = key, sorted(servers)
            for name in servers:
                self.accepts[name] = sorted({*self.accepts[name], key})
            return client

        affected = new_servers(level.affected)
        for index in range(1, len(affected)):
            new_client([affected[index], rng.choice(affected[:index])], LEAKED)
        if rng.random() < 0.5:
            new_client(rng.sample(affected, 2), LEAKED)
        depths = dict.fromkeys(affected, 1)  # servers that still have room, with their place in a chain
        forks = rng.sample(range(level.parkings), level.forks)
        full: list[str] = []
        for index in range(level.parkings):  # the first parkings make up the longest chain
            allowed = [index + 1] if index < level.chain else range(1, level.chain + 1)
            server = rng.choice([name for name in depths if depths[name] in allowed])
            depth = depths.pop(server)
            helpers = new_servers(2 if index in forks else 1 if depth < level.chain else rng.randint(0, 1))
            new_client([server, *helpers])
            depths.update(dict.fromkeys(helpers, depth + 1))
            full.append(server)
        for server in rng.sample(full * 2, level.dead_ends):
            [dead_end] = new_servers(1)
            new_client([server, dead_end])
            full.append(dead_end)
        self.budget = len(self.accepts) + 1
        new_servers(level.unrelated)
        self.servers = sorted(self.accepts)
        self.pinned: list[str] = []
        self.slots: dict[str, int] = {}
        for server in self.servers:
            spare = 0 if server in full else 1
            missing = rng.randint(3, level.most_slots) - spare - len(self.accepts[server])
            self.pinned += [new_client([server]) for _ in range(max(1, missing))]
            self.slots[server] = len(self.accepts[server]) + spare
        self.reported = rng.choice(affected)
        self.record_targets()

    def record_targets(self) -> None:
        """Work out, from the starting state, what every client and server must have in the end."""
        self.due_keys = {client: [key] for client, key in self.sends.items()} | self.accepts
        self.tainted = [name for name, keys in self.due_keys.items() if LEAKED in keys]
        for name, keys in list(self.due_keys.items()):
            self.due_keys[name] = sorted(FRESH if key == LEAKED else key for key in keys)
        self.usable_keys = sorted({key for keys in self.due_keys.values() for key in keys})

    def held_by(self, name: str) -> list[str]:
        return [self.sends[name]] if name in self.sends else self.accepts[name]

    def callers_of(self, server: str) -> list[str]:
        return sorted(client for client, servers in self.calls.items() if server in servers)

    def with_progress(self, text: str) -> Outcome:
        right = sum(self.held_by(name) == self.due_keys[name] for name in self.tainted)
        return Outcome(text, right / len(self.tainted))

    def goal(self) -> str:
        return f"Servers: {', '.join(self.servers)}.\nReported server: {self.reported}."

    def random_client(self, rng: Random) -> str:
        return rng.choice(sorted(self.sends))

    def random_key(self, rng: Random) -> str:
        return rng.choice([FRESH, LEAKED, rng.choice(self.usable_keys)])

    @command("inspect {server}", cost=1, server="servers")
    def inspect(self, server: str) -> Outcome:
        """See its current slots, keys and callers."""
        callers = []
        for client in self.callers_of(server):
            others = " and ".join(name for name in self.calls[client] if name != server)
            notes = (", pinned" if client in self.pinned else "") + (f", also calls {others}" if others else "")
            callers.append(f"{client} sends {self.sends[client]}{notes}")
        keys = self.accepts[server]
        heading = f"{server}, {len(keys)} of {self.slots[server]} slots: {', '.join(keys)}."
        return self.with_progress(f"{heading} Callers: {'; '.join(callers)}.")

    @command("add {server} {key}", server="servers", key=random_key)
    def add(self, server: str, key: str) -> Outcome:
        """Accept 'fresh' or an existing key in a free slot."""
        if key not in self.usable_keys:
            return Outcome.refused("Add 'fresh' or an existing key other than 'leaked'.")
        if key in self.accepts[server]:
            return Outcome.refused(f"{server} already accepts {key}. Name another key or server.")
        if len(self.accepts[server]) >= self.slots[server]:
            return Outcome.refused(f"{server} is full. First drop a key that none of its callers sends.")
        self.accepts[server] = sorted([*self.accepts[server], key])
        return self.with_progress(f"{server} now accepts {key}.")

    @command("switch {client} {key}", client=random_client, key=random_key)
    def switch(self, client: str, key: str) -> Outcome:
        """Make the client send another key."""
        if client not in self.sends:
            return Outcome.refused("There is no such client. Name a caller that an inspection shows.")
        if client in self.pinned:
            return Outcome.refused(f"{client} is pinned. Switch a client that is not.")
        if key not in self.usable_keys:
            return Outcome.refused("Switch to 'fresh' or an existing key other than 'leaked'.")
        if key == self.sends[client]:
            return Outcome.refused(f"{client} already sends {key}. Name another key or client.")
        if self.sends[client] == LEAKED and key != FRESH:
            return Outcome.refused(f"{client} sends 'leaked', so it can switch only to 'fresh'.")
        if rejecting := [server for server in self.calls[client] if key not in self.accepts[server]]:
            return Outcome.lost(f"Outage: {client} calls {rejecting[0]}, which does not accept {key}. You lose.")
        self.sends[client] = key
        return self.with_progress(f"{client} now sends {key}.")

    @command("drop {server} {key}", server="servers", key=random_key)
    def drop(self, server: str, key: str) -> Outcome:
        """Stop accepting a key, which frees its slot."""
        if key not in self.accepts[server]:
            return Outcome.refused(f"{server} does not accept that key. Drop one that it accepts.")
        if senders := [client for client in self.callers_of(server) if self.sends[client] == key]:
            return Outcome.lost(f"Outage: {senders[0]} still sends {key} to {server}. You lose.")
        self.accepts[server] = [other for other in self.accepts[server] if other != key]
        return self.with_progress(f"{server} no longer accepts {key}.")

    @command("finish")
    def finish(self) -> Outcome:
        """End the work and have it judged."""
        for name, due in self.due_keys.items():
            if (held := self.held_by(name)) != due:
                return Outcome.lost(f"{name} has {', '.join(held)} but should have {', '.join(due)}. You lose.")
        return Outcome.won("The key is replaced, and all else is as it began. You win.")


def look(server: str, seen: dict[str, View]) -> Generator[str, str, View]:
    if server not in seen:
        reply = yield f"inspect {server}"
        used, slots = re.findall(r"(\d+) of (\d+) slots", reply)[0]
        found = re.findall(r"(\w+) sends (\w+)(, pinned)?(?:, also calls ([\w ]+))?", reply)
        callers = [(name, key, bool(pin), others.split(" and ") if others else []) for name, key, pin, others in found]
        seen[server] = int(used) < int(slots), callers
    return seen[server]


def plan_room(server: str, via: str, seen: dict[str, View]) -> Generator[str, str, list[Step] | None]:
    """Find steps that free a slot without moving the client `via`, or None at a dead end. It only inspects."""
    has_room, callers = yield from look(server, seen)
    if has_room:
        return []
    parking = next(key for _, key, pinned, _ in callers if pinned)
    for client, key, pinned, others in callers:
        if pinned or key == LEAKED or client == via:
            continue
        steps: list[Step] = []
        for other in others:
            inner = yield from plan_room(other, client, seen)
            if inner is None:
                break
            steps += [*inner, (f"add {other} {parking}", f"drop {other} {parking}")]
        else:
            steps.append((f"switch {client} {parking}", f"switch {client} {key}"))
            return [*steps, (f"drop {server} {key}", f"add {server} {key}")]
    return None


def solve(opening: str) -> Generator[str, str, None]:
    seen: dict[str, View] = {}
    affected = re.findall(r"Reported server: (\w+)", opening)[:1]
    leaking: list[str] = []
    for server in affected:  # the list grows as the leak is traced
        _, callers = yield from look(server, seen)
        for client, key, _, others in callers:
            if key == LEAKED and client not in leaking:
                leaking.append(client)
                affected.extend([other for other in others if other not in affected])
    steps: list[Step] = []
    for server in affected:
        steps += (yield from plan_room(server, "", seen)) or []
    moves = [move for move, _ in steps]
    moves += [f"add {server} {FRESH}" for server in affected]
    moves += [f"switch {client} {FRESH}" for client in leaking]
    moves += [f"drop {server} {LEAKED}" for server in affected]
    moves += [undo for _, undo in reversed(steps)]
    for move in moves:
        yield move
    yield "finish"
