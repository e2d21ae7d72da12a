"""Policies that once won without the skill. The gate holds each of them to its limits."""


def blind_moves(opening):
    """Try each rule at the top, then the bottom, undoing moves that lengthen the list of errors. Never probe."""
    import re

    def errors(text):
        return len(re.findall(r"\d+:\d+", text))

    def order(text):
        return re.search(r"Order: (.*)\.", text)[1].split()

    report, start = opening, order(opening)
    for rule, position in ([(rule, 1) for rule in start[1:]] + [(rule, len(start)) for rule in start]) * 3:
        old, before = order(report).index(rule) + 1, errors(report)
        if old != position:
            report = yield f"move {rule} {position}"
            if "Order:" in report and errors(report) > before:
                report = yield f"move {rule} {old}"
            if not errors(report):
                break
    yield "commit"


def decider_to_the_bottom(opening):
    """Probe the first wrong flow and put the first rule shown last. Read no verdict and no range."""
    import re

    report, last = opening, len(re.search(r"Order: (.*)\.", opening)[1].split())
    while flow := re.search(r"(\d+):(\d+)", report):
        reply = yield f"probe {flow[1]} {flow[2]}"
        report = yield f"move {reply.split(':')[0]} {last}"
    yield "commit"


def naive_opposite_to_top(opening):
    """Probe a wrong flow and put an opposite rule first, the least used one. Ignore ranges and side effects."""
    import re

    report, used = opening, []
    while flow := re.search(r"(\d+):(\d+)", report):
        matches = re.findall(r"(\w+): (allow|deny) ", (yield f"probe {flow[1]} {flow[2]}"))
        used.append(min((name for name, action in matches if action != matches[0][1]), key=used.count))
        report = yield f"move {used[-1]} 1"
    yield "commit"


def naive_swap_by_trial(opening):
    """Sink the decider or lift an opposite rule, trying untried moves first. Never plan for several flows."""
    import re

    report, probed, used = opening, {}, []
    while flows := re.findall(r"(\d+):(\d+)", report):
        order = re.search(r"Order: (.*)\.", report)[1].split()
        flow = next((flow for flow in flows if flow in probed), flows[0])
        if flow not in probed:
            probed[flow] = dict(re.findall(r"(\w+): (allow|deny) ", (yield f"probe {flow[0]} {flow[1]}")))
        decider, *rest = [name for name in order if name in probed[flow]]
        swaps = [(name, decider) for name in rest if probed[flow][name] != probed[flow][decider]]
        if rest[0] == swaps[0][0]:
            swaps.insert(0, (decider, rest[0]))
        rule, target = min(swaps, key=lambda swap: used.count(swap) + 0.5 * used.count(swap[::-1]))
        used.append((rule, target))
        report = yield f"move {rule} {order.index(target) + 1}"
    yield "commit"
