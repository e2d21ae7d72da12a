"""Policies that once won without the skill. The gate holds each of them to its limits."""


def opposite_order(opening):
    """Start the last ready job on its last free worker. Ignores times and chains."""
    import re

    able = {job: names.split(" or ") for job, names in re.findall(r"(j\d+): takes \d+, by ([a-z ]+)", opening)}
    view = opening
    while "Clock:" in view:
        free, ready = (part.split(", ") for part in re.findall(r"Free workers: (.*?)\. Ready jobs: (.*?)\.", view)[-1])
        moves = [f"start {job} {worker}" for job in ready for worker in able.get(job, []) if worker in free]
        view = yield moves[-1] if moves else "wait"


def last_job_first_worker(opening):
    """Start the last ready job on its first free worker. Ignores times and chains."""
    import re

    able = {job: names.split(" or ") for job, names in re.findall(r"(j\d+): takes \d+, by ([a-z ]+)", opening)}
    view = opening
    while "Clock:" in view:
        free, ready = (part.split(", ") for part in re.findall(r"Free workers: (.*?)\. Ready jobs: (.*?)\.", view)[-1])
        moves = [f"start {job} {worker}" for job in ready[::-1] for worker in able.get(job, []) if worker in free]
        view = yield moves[0] if moves else "wait"


def any_ready_job(opening):
    """Start any ready job on any free worker. Ignores times and chains."""
    import random
    import re

    able = {job: names.split(" or ") for job, names in re.findall(r"(j\d+): takes \d+, by ([a-z ]+)", opening)}
    view = opening
    while "Clock:" in view:
        free, ready = (part.split(", ") for part in re.findall(r"Free workers: (.*?)\. Ready jobs: (.*?)\.", view)[-1])
        moves = [f"start {job} {worker}" for job in ready for worker in able.get(job, []) if worker in free]
        view = yield random.Random(view).choice(moves) if moves else "wait"


def naive_spare_the_busiest(opening):
    """Dispatch greedily, keeping shared jobs off an overloaded worker. Looks only at direct successors."""
    import re

    rows = re.findall(r"(j\d+): takes (\d+), by ([a-z ]+)(?:, after ([j\d ]+))?\.", opening)
    jobs = {name: (int(time), able.split(" or "), after.split()) for name, time, able, after in rows}
    rank = {
        name: time + sum(later + 3 for later, _, after in jobs.values() if name in after) + 3 * (len(able) == 1)
        for name, (time, able, _) in jobs.items()
    }
    deadline, view = int(re.findall(r"Deadline: (\d+)", opening)[0]), opening
    while "Clock:" in view:
        free, ready = (part.split(", ") for part in re.findall(r"Free workers: (.*?)\. Ready jobs: (.*?)\.", view)[-1])
        room = deadline - int(re.findall(r"Clock: (\d+)", view)[-1])
        load = {worker: sum(time for time, able, _ in jobs.values() if able == [worker]) for worker in free}
        moves = [
            (-rank[name], load[worker], name, worker)
            for name, (time, able, _) in jobs.items()
            for worker in able
            if name in ready and worker in free and (able == [worker] or load[worker] + time <= room)
        ]
        if moves:
            *_, name, worker = min(moves)
            del jobs[name]
        view = yield f"start {name} {worker}" if moves else "wait"
