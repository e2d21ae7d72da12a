"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_one_cut_then_scan(opening):
    """Ask one wide question, then check the alibis one by one. It does not go on halving."""
    import re

    rows = re.findall(r"(\d+)\. (\w+): (\w+) was (\d+) (\w+) (\w+)\. Also saw (\w+), (\w+)", opening)
    starting_at = {row[5] if row[4] == "after" else row[2]: row for row in rows}
    events, chain = re.findall(r"Log: \w+ was \d+ after (\w+)", opening)[:1], []
    while row := starting_at.get(events[-1]):
        chain.append(row)
        events.append(row[2] if row[4] == "after" else row[5])
    spans = [(row[1], *sorted((events.index(row[2]), events.index(saw)))) for row in chain for saw in row[6:]]
    witness, a, b = min(spans, key=lambda span: abs(2 * (span[2] - span[1]) - len(chain)))
    agrees = f"was {sum(int(row[3]) for row in chain[a:b])} " in (yield f"ask {witness} {events[a]} {events[b]}")
    for row in chain[:a] + chain[b:] + chain[a:b] if agrees else chain[a:b] + chain[:a] + chain[b:]:
        witness = next(other[1] for other in rows if set(other[6:]) == {row[2], row[5]})
        for number, minutes in re.findall(r"(\d+)\. \w+: \w+ was (\d+)", (yield f"ask {witness} {row[2]} {row[5]}")):
            if minutes != row[3]:
                yield f"accuse {row[1]} {row[0]} {number}"
