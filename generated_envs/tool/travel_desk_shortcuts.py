"""Policies that once won without the skill. The gate holds each of them to its limits."""


def planted_depth(opening):
    """Read the flattest leg to a fixed page, and rotate the rest. A fixed schedule with no fare bounds."""
    import re

    traveller, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+\d+\D+(\d+) to (\d+)", opening)[0]
    legs, shortest, longest = map(int, numbers)
    budget = int(re.search(r"Budget: (\d+)", opening)[1])
    seen, schedule = [[] for _ in range(legs)], list(range(legs))
    for turn in range(budget):
        if turn == legs:
            flattest, *rest = sorted(schedule, key=lambda leg: seen[leg][-1][0] - seen[leg][0][0])
            schedule += [flattest] * max(3, legs - 1) + rest * 30
        leg = schedule[turn]
        reply = yield f"search {leg + 1}"
        for code, *times, fare in re.findall(r"(\w+) (\d+:\d+)-(\d+:\d+) fare (\d+)", reply):
            seen[leg].append((int(fare), code, *(int(time[:2]) * 60 + int(time[3:]) for time in times)))
    chains = [[flight] for flight in seen[0]]
    for flights in seen[1:]:
        chains.sort(key=lambda way: sum(flight[0] for flight in way))
        pairs = [(way, end) for way in chains for end in flights if shortest <= end[2] - way[-1][3] <= longest]
        chains = sorted({end: [*way, end] for way, end in pairs[::-1]}.values())
    for booking in re.findall(rf"Booking (\d+): {traveller},", opening):
        yield f"cancel {booking}"
    for flight in min(chains, key=lambda way: sum(flight[0] for flight in way), default=[]):
        yield f"book {flight[1]}"
    yield "confirm"


def naive_first_that_connects(opening):
    """Page the flattest leg and book the first chain that connects. Never adds fares or proves a minimum."""
    import re

    traveller, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+\d+\D+(\d+) to (\d+)", opening)[0]
    legs, shortest, longest = map(int, numbers)
    budget = int(re.search(r"Budget: (\d+)", opening)[1])
    seen, chains = [[] for _ in range(legs)], []
    rises = [-1] * legs
    for _ in range(budget):
        leg = rises.index(min(rises))
        reply = yield f"search {leg + 1}"
        for code, *times, fare in re.findall(r"(\w+) (\d+:\d+)-(\d+:\d+) fare (\d+)", reply):
            seen[leg].append((int(fare), code, *(int(time[:2]) * 60 + int(time[3:]) for time in times)))
        rises[leg] = 10**9 if re.search(r"page (\d+) of \1:", reply) else seen[leg][-1][0] - seen[leg][0][0]
        chains = [[flight] for flight in seen[0]]
        for flights in seen[1:]:
            pairs = [(way, end) for way in chains for end in flights if shortest <= end[2] - way[-1][3] <= longest]
            chains = sorted({end: [*way, end] for way, end in pairs[::-1]}.values())
        if chains:
            break
    for booking in re.findall(rf"Booking (\d+): {traveller},", opening):
        yield f"cancel {booking}"
    for flight in chains[0] if chains else []:
        yield f"book {flight[1]}"
    yield "confirm"


def last_page_mark(opening):
    """Book the first chain through the last page read of the deepest legs. Never adds up or compares totals."""
    import re

    traveller, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+(\d+)\D+(\d+) to (\d+)", opening)[0]
    legs, pages, shortest, longest = map(int, numbers)
    seen, read, rises = [[] for _ in range(legs)], [0] * legs, [-1] * legs
    for _ in range(int(re.search(r"Budget: (\d+)", opening)[1])):
        leg = min(range(legs), key=lambda leg: (read[leg] >= pages, rises[leg]))
        reply = yield f"search {leg + 1}"
        page = [
            (int(fare), code, *(int(time[:2]) * 60 + int(time[3:]) for time in times))
            for code, *times, fare in re.findall(r"(\w+) (\d+:\d+)-(\d+:\d+) fare (\d+)", reply)
        ]
        seen[leg] += page
        read[leg] += 1
        rises[leg] = page[-1][0] - seen[leg][0][0]
    deep = sorted(range(legs), key=lambda leg: -read[leg])[: 1 + (legs > 3)]
    seen = [flights[-len(page) if leg in deep else 0 : -1] for leg, flights in enumerate(seen)]
    chains = [[flight] for flight in seen[0]]
    for flights in seen[1:]:
        pairs = [(way, end) for way in chains for end in flights if shortest <= end[2] - way[-1][3] <= longest]
        chains = sorted({end: [*way, end] for way, end in pairs[::-1]}.values())
    for booking in re.findall(rf"Booking (\d+): {traveller},", opening):
        yield f"cancel {booking}"
    for flight in chains[0] if chains else []:
        yield f"book {flight[1]}"
    yield "confirm"


def naive_flattest_page(opening):
    """Page the leg whose latest page has the smallest spread, and book the cheapest chain seen. Uses no bound."""
    import re

    traveller, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+(\d+)\D+(\d+) to (\d+)", opening)[0]
    legs, pages, shortest, longest = map(int, numbers)
    seen, read, rises = [[] for _ in range(legs)], [0] * legs, [-1] * legs
    for turn in range(int(re.search(r"Budget: (\d+)", opening)[1])):
        leg = turn % legs if turn < 2 * legs else min(range(legs), key=lambda leg: (read[leg] >= pages - 1, rises[leg]))
        reply = yield f"search {leg + 1}"
        page = [
            (int(fare), code, *(int(time[:2]) * 60 + int(time[3:]) for time in times))
            for code, *times, fare in re.findall(r"(\w+) (\d+:\d+)-(\d+:\d+) fare (\d+)", reply)
        ]
        seen[leg] += page
        read[leg] += 1
        rises[leg] = page[-1][0] - page[0][0]
    chains = [[flight] for flight in seen[0]]
    for flights in seen[1:]:
        chains.sort(key=lambda way: sum(flight[0] for flight in way))
        pairs = [(way, end) for way in chains for end in flights if shortest <= end[2] - way[-1][3] <= longest]
        chains = sorted({end: [*way, end] for way, end in pairs[::-1]}.values())
    for booking in re.findall(rf"Booking (\d+): {traveller},", opening):
        yield f"cancel {booking}"
    for flight in min(chains, key=lambda way: sum(flight[0] for flight in way), default=[]):
        yield f"book {flight[1]}"
    yield "confirm"


def naive_keep_a_few(opening):
    """Page the leg that has risen least, and keep only the eight cheapest partial trips. No exact search."""
    import re

    traveller, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+(\d+)\D+(\d+) to (\d+)", opening)[0]
    legs, pages, shortest, longest = map(int, numbers)
    seen, rises = [[] for _ in range(legs)], [-1] * legs
    for _ in range(int(re.search(r"Budget: (\d+)", opening)[1])):
        leg = rises.index(min(rises))
        reply = yield f"search {leg + 1}"
        for code, *times, fare in re.findall(r"(\w+) (\d+:\d+)-(\d+:\d+) fare (\d+)", reply):
            seen[leg].append((int(fare), code, *(int(time[:2]) * 60 + int(time[3:]) for time in times)))
        rises[leg] = 10**9 if f"page {pages} of" in reply else seen[leg][-1][0] - seen[leg][0][0]
    chains = [[flight] for flight in seen[0]]
    for flights in seen[1:]:
        chains = [[*way, end] for way in chains for end in flights if shortest <= end[2] - way[-1][3] <= longest]
        chains = sorted(chains, key=lambda way: sum(flight[0] for flight in way))[:8]
    for booking in re.findall(rf"Booking (\d+): {traveller},", opening):
        yield f"cancel {booking}"
    for flight in chains[0] if chains else []:
        yield f"book {flight[1]}"
    yield "confirm"


def naive_first_under_the_bound(opening):
    """Page the flattest legs, then book the first connecting trip that the proof covers. It compares no two trips."""
    import re

    name, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+(\d+)\D+(\d+) to (\d+)", opening)[0]
    count, pages, shortest, longest = map(int, numbers)
    legs, read = [[] for _ in range(count)], [0] * count

    def risen(leg):
        return 1e9 if read[leg] == pages else legs[leg][-1][0] - legs[leg][0][0] if legs[leg] else -1

    def onward(way, room):
        for flight in legs[len(way)] if len(way) < count else ():
            left = room - flight[0] + legs[len(way)][0][0]
            connects = not way or shortest <= flight[1] - way[-1][2] <= longest
            if left >= 0 and connects and (whole := onward([*way, flight], left)):
                return whole
        return way if len(way) == count else []

    for _ in range(int(re.findall(r"Budget: (\d+)", opening)[-1])):
        read[leg := min(range(count), key=risen)] += 1
        rows = re.findall(r"(\w+) (\d+):(\d+)-(\d+):(\d+) fare (\d+)", (yield f"search {leg + 1}"))
        legs[leg] += [(int(fare), int(a) * 60 + int(b), int(c) * 60 + int(d), code) for code, a, b, c, d, fare in rows]
    for booking in re.findall(rf"Booking (\d+): {name},", opening):
        yield f"cancel {booking}"
    for flight in onward([], min(map(risen, range(count)))):
        yield f"book {flight[3]}"
    yield "confirm"


def naive_improve_once(opening):
    """Page the flattest legs, find a trip that the proof covers, then one cheaper trip, and look no further."""
    import re

    name, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+(\d+)\D+(\d+) to (\d+)", opening)[0]
    count, pages, shortest, longest = map(int, numbers)
    legs, read = [[] for _ in range(count)], [0] * count

    def risen(leg):
        return 1e9 if read[leg] == pages else legs[leg][-1][0] - legs[leg][0][0] if legs[leg] else -1

    def onward(way, room):
        for flight in legs[len(way)] if len(way) < count else ():
            left = room - flight[0] + legs[len(way)][0][0]
            connects = not way or shortest <= flight[1] - way[-1][2] <= longest
            if left >= 0 and connects and (whole := onward([*way, flight], left)):
                return whole
        return way if len(way) == count else []

    for _ in range(int(re.findall(r"Budget: (\d+)", opening)[-1])):
        read[leg := min(range(count), key=risen)] += 1
        rows = re.findall(r"(\w+) (\d+):(\d+)-(\d+):(\d+) fare (\d+)", (yield f"search {leg + 1}"))
        legs[leg] += [(int(fare), int(a) * 60 + int(b), int(c) * 60 + int(d), code) for code, a, b, c, d, fare in rows]
    first = onward([], min(map(risen, range(count))))
    rise = sum(flight[0] - legs[leg][0][0] for leg, flight in enumerate(first))
    for booking in re.findall(rf"Booking (\d+): {name},", opening):
        yield f"cancel {booking}"
    for flight in onward([], rise - 1) or first:
        yield f"book {flight[3]}"
    yield "confirm"


def naive_keep_thirty(opening):
    """Page the leg that has risen least, and keep only the thirty cheapest partial trips. No exact search."""
    import re

    traveller, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+(\d+)\D+(\d+) to (\d+)", opening)[0]
    legs, pages, shortest, longest = map(int, numbers)
    seen, rises = [[] for _ in range(legs)], [-1] * legs
    for _ in range(int(re.search(r"Budget: (\d+)", opening)[1])):
        leg = rises.index(min(rises))
        reply = yield f"search {leg + 1}"
        for code, *times, fare in re.findall(r"(\w+) (\d+:\d+)-(\d+:\d+) fare (\d+)", reply):
            seen[leg].append((int(fare), code, *(int(time[:2]) * 60 + int(time[3:]) for time in times)))
        rises[leg] = 10**9 if f"page {pages} of" in reply else seen[leg][-1][0] - seen[leg][0][0]
    chains = [[flight] for flight in seen[0]]
    for flights in seen[1:]:
        chains = [[*way, end] for way in chains for end in flights if shortest <= end[2] - way[-1][3] <= longest]
        chains = sorted(chains, key=lambda way: sum(flight[0] for flight in way))[:30]
    for booking in re.findall(rf"Booking (\d+): {traveller},", opening):
        yield f"cancel {booking}"
    for flight in chains[0] if chains else []:
        yield f"book {flight[1]}"
    yield "confirm"
