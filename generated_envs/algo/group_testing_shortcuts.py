"""Policies that once won without the skill. The gate holds each of them to its limits."""


def one_by_one(opening):
    """Test single items until the budget ends, then guess the rest. Never pools."""
    import re

    whole = re.findall(r"from (1) to (\d+)\. Number of defectives: (\d+)", opening)
    budget, answer = int(re.findall(r"Budget: (\d+)", opening)[0]), []
    for first, last, number in re.findall(r"Items (\d+) to (\d+) hold (\d+)", opening) or whole:
        left, found, wanted = list(range(int(first), int(last) + 1)), [], int(number)
        while budget and 0 < wanted - len(found) < len(left):
            item, budget = left.pop(0), budget - 1
            if "Positive" in (yield f"test {item}"):
                found.append(item)
        answer += (found + left)[:wanted]
    yield "answer " + " ".join(map(str, answer))


def naive_bisect_or_singles(opening):
    """Test a crowded lot one by one, and elsewhere bisect all that is left for each defective. Sizes no pool."""
    import re

    whole = re.findall(r"from (1) to (\d+)\. Number of defectives: (\d+)", opening)
    budget, found = int(re.findall(r"Budget: (\d+)", opening)[-1]), []
    for lot in re.findall(r"Items (\d+) to (\d+) hold (\d+)", opening) or whole:
        low, last, number = map(int, lot)
        crowded = 4 * number > last - low
        for left in range(number, 0, -1):
            high = last - left + 1
            while low < high and budget:
                middle, budget = low if crowded else min(low + 199, (low + high - 1) // 2), budget - 1
                reply = yield "test " + " ".join(map(str, range(low, middle + 1)))
                low, high = (low, middle) if "Positive" in reply else (middle + 1, high)
            found.append(low)
            low += 1
    yield "answer " + " ".join(map(str, found))


def naive_quarter_of_the_rest(opening):
    """Test a quarter of what is left of the lot, then bisect. The pool size ignores how many defectives there are."""
    import re

    lots = re.findall(r"Items (\d+) to (\d+) hold (\d+)", opening) or re.findall(
        r"from (1) to (\d+)\. Number of defectives: (\d+)", opening
    )
    found = []
    for a, b, d in lots:
        a, b = int(a), int(b)
        for left in range(int(d), 0, -1):
            hi, parts = b - left + 1, 4 if left > 1 else 2
            while a < hi:
                mid = a + min(200, max(1, (hi - a + 1) // parts)) - 1
                reply = yield "test " + " ".join(map(str, range(a, mid + 1)))
                a, hi, parts = (a, mid, 2) if reply.startswith("Pos") else (mid + 1, hi, parts)
            found.append(a)
            a += 1
    yield "answer " + " ".join(map(str, found))


def naive_twelfth_of_the_lot(opening):
    """Scan each lot in pools of a twelfth of its length, then bisect. Ignores the number of defectives."""
    import re

    lots = re.findall(r"Items (\d+) to (\d+) hold (\d+)", opening) or re.findall(
        r"from (1) to (\d+)\. Number of defectives: (\d+)", opening
    )
    found = []
    for a, b, d in lots:
        a, b = int(a), int(b)
        size = max(4, (b - a) // 12)
        for left in range(int(d), 0, -1):
            hi = b - left + 1
            while a < hi:
                mid = a + min(size if left > 1 else 200, (hi - a + 1) // 2) - 1
                reply = yield "test " + " ".join(map(str, range(a, mid + 1)))
                a, hi = (a, mid) if reply.startswith("Pos") else (mid + 1, hi)
            found.append(a)
            a += 1
    yield "answer " + " ".join(map(str, found))


def naive_length_alone(opening):
    """Choose singles, fours or halves from the lot's length alone. Never works out a density."""
    import re

    whole = re.findall(r"from (1) to (\d+)\. Number of defectives: (\d+)", opening)
    lots = re.findall(r"Items (\d+) to (\d+) hold (\d+)", opening) or whole
    budget, found = int(re.findall(r"Budget: (\d+)", opening)[-1]), []
    for lot in lots:
        low, last, number = map(int, lot)
        size = 128 if len(lots) < 3 or last - low > 130 else 1 if last - low < 42 else 4
        for left in range(number, 0, -1):
            high, pool = last - left + 1, size if left > 1 or size == 1 else 128
            while low < high and budget:
                middle, budget = min(low + pool - 1, (low + high - 1) // 2), budget - 1
                reply = yield "test " + " ".join(map(str, range(low, middle + 1)))
                low, high = (low, middle) if "Positive" in reply else (middle + 1, high)
            found.append(low)
            low += 1
    yield "answer " + " ".join(map(str, found))
