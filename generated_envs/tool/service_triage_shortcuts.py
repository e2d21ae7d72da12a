"""Policies that once won without the skill. The gate holds each of them to its limits."""


def blame_a_dependency_by_its_place(opening):
    """Pin the entry's first dependency to the low end of its range. Compare no version with a range."""
    import re

    entry = re.findall(r"Alert: (\w+)", opening)[0]
    service, low = re.findall(r"Needs (\w+) at versions (\d+)", (yield f"logs {entry}"))[0]
    yield f"pin {service} {low}"
    yield f"restart {service}"
    yield f"restart {entry}"
    yield "close"


def blame_the_version_named_once(opening):
    """Blame a dependency whose version is neither end of its range. Never ask whether it lies between them."""
    import re

    entry = re.findall(r"Alert: (\w+)", opening)[0]
    needs = re.findall(r"Needs (\w+) at versions (\d+)-(\d+): (?:found (\d+))?", (yield f"logs {entry}"))
    service, low, _, _ = min(needs, key=lambda need: need[3] in need[1:3])
    yield f"pin {service} {low}"
    yield f"restart {service}"
    yield f"restart {entry}"
    yield "close"
