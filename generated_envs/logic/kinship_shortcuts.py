"""Policies that once won without the skill. The gate holds each of them to its limits."""


def last_word_only(opening):
    """Ignore every word but the last: read it off the records of the start's parents or siblings."""
    import re

    def read(text):
        return [re.findall(r"[A-Z]\w+", part) for part in re.findall(r"(?:Husband|Wife|Sons|Daughters): ([^.]*)", text)]

    start, *words = re.split("'s? ", re.findall(r"Find: ([^.]*)", opening)[0])
    last = words[-1][:3]
    roles = {
        "spo": "01",
        "son": "2",
        "dau": "3",
        "chi": "23",
        "fat": "0",
        "mot": "1",
        "par": "01",
        "bro": "2",
        "sis": "3",
        "sib": "23",
    }
    home = read((yield f"birth {start}"))
    upwards, found = last in "fat mot par bro sis sib", []
    for person in home[0] + home[1] if upwards else home[2] + home[3]:
        if person != start:
            record = read((yield f"{'birth' if upwards else 'marriage'} {person}"))
            found += [kin for role in roles.get(last, "23") if record for kin in record[int(role)] if kin != person]
    yield "answer " + " ".join(found or [start])


def last_word_one_record(opening):
    """Ignore every word but the last, and copy its role from the first neighbouring record that has it."""
    import re

    def read(text):
        return [re.findall(r"[A-Z]\w+", part) for part in re.findall(r"(?:Husband|Wife|Sons|Daughters): ([^.]*)", text)]

    start, *words = re.split("'s? ", re.findall(r"Find: ([^.]*)", opening)[0])
    last = words[-1][:3]
    roles = {
        "spo": "01",
        "son": "2",
        "dau": "3",
        "chi": "23",
        "fat": "0",
        "mot": "1",
        "par": "01",
        "bro": "2",
        "sis": "3",
        "sib": "23",
    }
    home = read((yield f"birth {start}"))
    upwards, found = last in "fat mot par bro sis sib", []
    for person in home[0] + home[1] if upwards else home[2] + home[3]:
        if person != start and not found:
            record = read((yield f"{'birth' if upwards else 'marriage'} {person}"))
            found += [kin for role in roles.get(last, "23") if record for kin in record[int(role)] if kin != person]
    yield "answer " + " ".join(found or [start])


def last_word_and_budget(opening):
    """Read only the last word, and guess the group before it from the budget and the sizes in the start's records."""
    import re

    def read(kind, person):
        parts = re.findall(r"(?:Husband|Wife|Sons|Daughters): ([^.]*)", (yield f"{kind} {person}"))
        return [[kin for kin in re.findall(r"[A-Z]\w+", part) if kin != person] for part in parts] or [[]] * 4

    start, *words = re.split("'s? ", re.findall(r"Find: ([^.]*)", opening)[0])
    size = int(re.findall(r"Budget: (\d+)", opening)[0]) - 3
    plain = [
        "spouses",
        "sons",
        "daughters",
        "children",
        "father",
        "mother",
        "parents",
        "brothers",
        "sisters",
        "siblings",
    ]
    last = plain.index(words[-1]) if words[-1] in plain else 3
    roles = ["01", "2", "3", "23", "0", "1", "01", "2", "3", "23"][last]
    birth = yield from read("birth", start)
    marriage = yield from read("marriage", start)
    groups = [
        group for _, _, sons, girls in (marriage, birth) if sons and girls for group in (sons + girls, sons, girls)
    ]
    if last > 3:
        groups = [marriage[0] + marriage[1], birth[0], birth[0] + birth[1]]
    found = set()
    for group in [group for group in groups if len(group) == size][: 2 // max(size, 1)]:
        for person in group:
            record = yield from read("birth" if last > 3 else "marriage", person)
            found |= {kin for role in roles for kin in record[int(role)]}
        if found:
            break
    yield "answer " + " ".join(sorted(found) or [start])
