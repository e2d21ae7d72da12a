"""Policies that once won without the skill. The gate holds each of them to its limits."""


def inspect_in_order(opening):
    """Inspect days from the first until the budget ends, and fix mismatches. Never look at a balance."""
    import re
    from collections import Counter

    last, left = map(int, re.findall(r"Days: 1 to (\d+)\. Faulty references: (\d+)", opening)[0])
    affordable = int(re.findall(r"Budget: (\d+)", opening)[-1]) // 4
    for day in range(1, last + 1)[:affordable]:
        reply, shortfalls = (yield f"inspect {day}"), Counter()
        for side, line in re.findall(r"(Books|Bank): (.*)", reply):
            for code, amount in re.findall(r"([a-z]\d\d) ([+-]\d+)", line):
                shortfalls[code] += int(amount) if side == "Bank" else -int(amount)
        for code, shortfall in shortfalls.items():
            if shortfall and code not in opening:
                left -= 1
                yield f"post {code} {shortfall}"
        if not left:
            break
    yield "close"


def outstanding_days_first(opening):
    """Inspect the days of outstanding items, then the rest from the last. Never look at a balance."""
    import re
    from collections import Counter

    last, left = map(int, re.findall(r"Days: 1 to (\d+)\. Faulty references: (\d+)", opening)[0])
    affordable = int(re.findall(r"Budget: (\d+)", opening)[-1]) // 4
    days = dict.fromkeys([*map(int, re.findall(r"\(day (\d+)\)", opening)), *range(last, 0, -1)])
    for day in list(days)[:affordable]:
        reply, shortfalls = (yield f"inspect {day}"), Counter()
        for side, line in re.findall(r"(Books|Bank): (.*)", reply):
            for code, amount in re.findall(r"([a-z]\d\d) ([+-]\d+)", line):
                shortfalls[code] += int(amount) if side == "Bank" else -int(amount)
        for code, shortfall in shortfalls.items():
            if shortfall and code not in opening:
                left -= 1
                yield f"post {code} {shortfall}"
        if not left:
            break
    yield "close"


def naive_fixed_stride(opening):
    """Check balances at a fixed stride, and inspect day by day where the gap moves. Never halve a span."""
    import re
    from collections import Counter

    last, left = map(int, re.findall(r"Days: 1 to (\d+)\. Faulty references: (\d+)", opening)[0])
    outstanding = re.findall(r"([+-]\d+) \(day (\d+)\)", opening)
    stride, closing = 2 if last < 20 else 3, opening
    for low in range(0, last, stride):
        high = min(last, low + stride)
        reply = closing if high == last else (yield f"balance {high}")
        if not (found := re.findall(r"books (-?\d+), bank (-?\d+)", reply)):
            break
        books, bank = found[0]
        gap = int(books) - int(bank) - sum(int(amount) for amount, day in outstanding if int(day) <= high)
        for day in range(low + 1, high + 1):
            reply, shortfalls = (yield f"inspect {day}") if gap else "", Counter()
            for side, line in re.findall(r"(Books|Bank): (.*)", reply):
                for code, amount in re.findall(r"([a-z]\d\d) ([+-]\d+)", line):
                    shortfalls[code] += int(amount) if side == "Bank" else -int(amount)
            for code, shortfall in shortfalls.items():
                if shortfall and code not in opening:
                    left, gap, closing = left - 1, gap + shortfall, (yield f"post {code} {shortfall}")
        if not left:
            break
    yield "close"
