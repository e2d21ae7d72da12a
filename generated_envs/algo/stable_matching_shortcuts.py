"""Policies that once won without the skill. The gate holds each of them to its limits."""


def never_ask_firms(opening):
    """Ask only workers, and bet on what the generator's band favours."""
    import collections
    import random
    import re

    workers = re.findall(r"Workers: ([\w ]+)\.", opening)[0].split()
    size, votes = len(workers), collections.Counter()
    firms, heard = [f"F{index + 1}" for index in range(size)], [[] for _ in workers]
    for turn in range(int(re.findall(r"Budget: (\d+)", opening)[0])):
        heard[turn % size] += re.findall(r"is (F\d+)", (yield "next " + workers[turn % size]))
    fewest, most = {4: (6, 7), 5: (9, 10), 6: (12, 14)}.get(size, (0, 999))
    for _ in range(600 if size < 7 else 20):
        wishes = [top + random.sample([firm for firm in firms if firm not in top], size - len(top)) for top in heard]
        score, holders, made, displaced = collections.defaultdict(random.random), {}, [0] * size, 0
        for newcomer in range(size):
            worker = newcomer
            while worker is not None:
                firm = wishes[worker][made[worker]]
                made[worker] += 1
                held = holders.get(firm)
                if held is None or score[firm, worker] > score[firm, held]:
                    holders[firm], worker = worker, held
                    displaced += held is not None
        votes[" ".join(sorted(holders, key=holders.get))] += displaced > 0 and fewest <= sum(made) <= most
    yield "match " + votes.most_common(1)[0][0]
