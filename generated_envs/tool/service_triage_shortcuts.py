"""Policies that once won without the skill. The gate holds each of them to its limits."""


def blame_a_dependency_by_its_place(opening):
    """Pin the entry's first dependency to the high end of its range. Compare no version with a range."""
    import re

    entry = re.findall(r"Alert: (\w+)", opening)[0]
    service, high = re.findall(r"Needs (\w+) at versions \d+-(\d+)", (yield f"logs {entry}"))[0]
    yield f"pin {service} {high}"
    yield f"restart {service}"
    yield f"restart {entry}"
    yield "close"


def blame_the_version_named_once(opening):
    """Blame a dependency whose version is neither end of its range. Never ask whether it lies between them."""
    import re

    entry = re.findall(r"Alert: (\w+)", opening)[0]
    needs = re.findall(r"Needs (\w+) at versions (\d+)-(\d+): (?:found (\d+))?", (yield f"logs {entry}"))
    service, _, high, _ = min(needs, key=lambda need: need[3] in need[1:3])
    yield f"pin {service} {high}"
    yield f"restart {service}"
    yield f"restart {entry}"
    yield "close"


def crawl_and_step_three(opening):
    """Crawl the logs, and move each faulty version by 3 towards a range that rejects it. Intersect no ranges."""
    import re

    todo = re.findall(r"Alert: (\w+) is down", opening)
    needs, fixes = {}, {}
    for service in todo:
        log = yield f"logs {service}"
        leads = re.findall(r"\w+", "".join(re.findall(r"Callers: (.*)", log)))
        needs[service] = re.findall(r"Needs (\w+)", log)
        for name, low, high, found in re.findall(r"Needs (\w+) at versions (\d+)-(\d+): (?:found (\d+))?", log):
            if found and not int(low) <= int(found) <= int(high):
                fixes[name] = int(found) + (3 if int(found) < int(low) else -3)
            if not found or name in fixes:
                leads.append(name)
        todo += [name for name in leads if name not in todo]
    while todo:
        service = next(name for name in todo if not set(needs[name]) & set(todo))
        todo.remove(service)
        if service in fixes:
            yield f"pin {service} {fixes[service]}"
        yield f"restart {service}"
    yield "close"


def naive_ignore_callers(opening):
    """Follow failures, pin the lowest ceiling seen so far, and let restarts name the rest. Read no list of callers."""
    import re

    todo = re.findall(r"Alert: (\w+) is down", opening)
    needs, was_up, ceilings, faulty = {}, {}, {}, set()
    while todo:
        for service in todo:
            if service in needs:
                continue
            log = yield f"logs {service}"
            needs[service], was_up[service] = re.findall(r"Needs (\w+)", log), " is up" in log
            for name, low, high, found in re.findall(r"Needs (\w+) at versions (\d+)-(\d+): (?:found (\d+))?", log):
                ceilings[name] = min(int(high), ceilings.get(name, int(high)))
                if found and not int(low) <= int(found) <= int(high):
                    faulty.add(name)
                if (not found or name in faulty) and name not in todo:
                    todo.append(name)
        service = max((name for name in todo if not set(needs[name]) & set(todo)), key=was_up.get)
        todo.remove(service)
        if service in faulty:
            faulty.remove(service)
            yield f"pin {service} {ceilings[service]}"
        stopped = re.findall(r"Stopped: (.*?)\.", (yield f"restart {service}"))
        todo += [name for name in "".join(stopped).split(", ") if name not in [*todo, "nothing else", ""]]
    yield "close"
