"""Policies that once won without the skill. The gate holds each of them to its limits."""


def delete_by_place(opening):
    """Send home what fits, and delete the second file of a full home or what is left. Reads no checksum."""
    import re

    homes, folders = dict(re.findall(r"(\w+) -> (/[\w/]+)", opening)), ["/disk"]
    places, room = {}, {}
    for folder in folders:
        listing = opening if folder == "/disk" else (yield f"list {folder}")
        used, slots = re.findall(r"(\d+) of (\d+) slots", listing)[0]
        room[folder] = int(slots) - int(used)
        folders += re.findall(r"Subfolder: (\S+)", listing)
        for name in re.findall(r"File: (\S+),", listing):
            if name[-3:] in homes:
                places[name] = folder
    home = {name: homes[name[-3:]] for name in places}
    for folder in homes.values():
        settled = [name for name in places if places[name] == home[name] == folder]
        if len(settled) > 1:
            room[places.pop(settled[1])] += 1
            yield f"delete {settled[1]}"
    while ready := [name for name in places if places[name] != home[name] and room[home[name]]]:
        room[places.pop(ready[0])] += 1
        room[home[ready[0]]] -= 1
        yield f"move {ready[0]} {home[ready[0]]}"
    for name in places:
        if places[name] != home[name]:
            yield f"delete {name}"
    yield "finish"


def naive_busiest_source(opening):
    """Keep copies that are at home, and always free a slot in the most wanted folder. Never looks for rings."""
    import re

    homes, folders = dict(re.findall(r"(\w+) -> (/[\w/]+)", opening)), ["/disk"]
    places, checksums, room = {}, {}, {}
    for folder in folders:
        listing = opening if folder == "/disk" else (yield f"list {folder}")
        used, slots = re.findall(r"(\d+) of (\d+) slots", listing)[0]
        room[folder] = int(slots) - int(used)
        folders += re.findall(r"Subfolder: (\S+)", listing)
        for name, checksum in re.findall(r"File: (\S+), checksum (\w+)", listing):
            if name[-3:] in homes:
                places[name], checksums[name] = folder, checksum
    home = {name: homes[name[-3:]] for name in places}

    def demand(name):
        return sum(home[other] == places[name] != places[other] for other in places) - room[places[name]]

    for name in sorted(places, key=lambda name: (places[name] == home[name], -demand(name))):
        if sum(checksums[other] == checksums[name] for other in places) > 1:
            room[places.pop(name)] += 1
            yield f"delete {name}"
    while away := [name for name in places if places[name] != home[name]]:
        name = max(away, key=lambda name: (room[home[name]] > 0, demand(name)))
        target = home[name] if room[home[name]] else max(room, key=room.get)
        room[places[name]] += 1
        room[target] -= 1
        places[name] = target
        yield f"move {name} {target}"
    yield "finish"
