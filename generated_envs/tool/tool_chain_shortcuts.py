"""Policies that once won without the skill. The gate holds each of them to its limits."""


def run_every_chain(opening):
    """Run every chain in turn until the target appears. Never inspects, and ignores intermediate files."""
    import re

    own = dict(re.findall(r"(\w+) \(([a-z ]+)\)", re.findall("Starting files: (.*)", opening)[0]))
    kind, wanted = re.findall(r"Target file: (\w+) \(([a-z ]+)\)", opening)[0]
    tools = [tool for tool in re.findall(r"(\w+): (\w+) -> (\w+)", opening) if tool[2] not in own]
    stack = [tool for tool in tools if set(wanted) <= set(own.get(tool[1], ""))]
    while stack:
        name, _, writes = stack.pop()
        rows = re.findall(r"Wrote \w+: ([a-z ]+)", (yield f"run {name}"))
        if not rows or (writes, rows[0]) == (kind, wanted):
            break
        stack += [tool for tool in tools if tool[1] == writes]
    yield "deliver"


def naive_run_and_backtrack(opening):
    """Run converters depth first, backing off when a letter is lost. Never inspects or follows positions."""
    import re

    own = dict(re.findall(r"(\w+) \(([a-z ]+)\)", re.findall("Starting files: (.*)", opening)[0]))
    kind, wanted = re.findall(r"Target file: (\w+) \(([a-z ]+)\)", opening)[0]
    tools = [tool for tool in re.findall(r"(\w+): (\w+) -> (\w+)", opening) if tool[2] not in own]
    stack = [tool for tool in tools if set(wanted) <= set(own.get(tool[1], ""))]
    while stack:
        name, _, writes = stack.pop()
        rows = re.findall(r"Wrote \w+: ([a-z ]+)", (yield f"run {name}"))
        if not rows or (writes, rows[0]) == (kind, wanted):
            break
        if set(wanted) <= set(rows[0]):
            stack += [tool for tool in tools if tool[1] == writes]
    yield "deliver"
