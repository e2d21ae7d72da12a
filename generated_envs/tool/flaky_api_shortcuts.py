"""Policies that once won without the skill. The gate holds each of them to its limits."""


def singles_never_check(opening):
    """Send single rows until the timeouts are spent and assume they all landed. Never checks or resends."""
    import re

    size, timeouts = map(int, re.findall(r"(?:holds up to|at most) (\d+)", opening))
    reply, newest = opening, {}
    while cursor := re.search(r"cursor: (\w+)", reply):
        if "Calls left: 0" in reply:
            yield "wait"
        reply = yield f"fetch {cursor[1]}"
        for row, name, revision in re.findall(r"(\w+): (\w+ \w+) rev (\d+)", reply):
            newest[name] = max(newest.get(name, (0, "")), (int(revision), row))
    queue = [row for _, row in newest.values()]
    while queue:
        if "Calls left: 0" in reply:
            yield "wait"
        count = 1 if timeouts > 0 else size
        reply = yield f"copy {' '.join(queue[:count])}"
        timeouts -= "Timed out" in reply
        queue = queue[count:]
    yield "wait"
    yield "finish"


def singles_blind_retry(opening):
    """Send single rows until the timeouts are spent, resending blindly. Never checks."""
    import re

    size, timeouts = map(int, re.findall(r"(?:holds up to|at most) (\d+)", opening))
    reply, newest = opening, {}
    while cursor := re.search(r"cursor: (\w+)", reply):
        if "Calls left: 0" in reply:
            yield "wait"
        reply = yield f"fetch {cursor[1]}"
        for row, name, revision in re.findall(r"(\w+): (\w+ \w+) rev (\d+)", reply):
            newest[name] = max(newest.get(name, (0, "")), (int(revision), row))
    queue = [row for _, row in newest.values()]
    while queue:
        if "Calls left: 0" in reply:
            yield "wait"
        count = 1 if timeouts > 0 else size
        reply = yield f"copy {' '.join(queue[:count])}"
        timeouts -= "Timed out" in reply
        if "Timed out" not in reply:
            queue = queue[count:]
    yield "finish"


def copy_in_listed_order(opening):
    """Copy the first row listed for each name, and resend what a check misses. Never compares revisions."""
    import re

    size = int(re.search(r"holds up to (\d+)", opening)[1])
    reply, rows = opening, {}
    while cursor := re.search(r"cursor: (\w+)", reply):
        if "Calls left: 0" in reply:
            yield "wait"
        reply = yield f"fetch {cursor[1]}"
        for row, name in re.findall(r"(\w+): (\w+ \w+) rev", reply):
            rows.setdefault(name, row)
    queue = list(rows.values())
    while queue:
        if "Calls left: 0" in reply:
            yield "wait"
        batch, queue = queue[:size], queue[size:]
        reply = yield f"copy {' '.join(batch)}"
        if "Timed out" in reply:
            yield "wait"
            reply = yield f"check {' '.join(batch)}"
            queue += [row for row in batch if row in reply.split("Not in it")[-1]]
    yield "finish"
