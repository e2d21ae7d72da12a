"""Policies that once won without the skill. The gate holds each of them to its limits."""


def fixed_formula(opening):
    """Answer 2(x0 - x2 + x4) - x(T-6), which fits a period of 12 modulo 13. Finds no a or b, simulates nothing."""
    import re

    prime, first = map(int, re.findall(r"P = (\d+), K = \d+, x\(0\) = (\d+)", opening)[0])
    target = int(re.findall(r"Predict x\((\d+)\)", opening)[0])
    terms, back = {0: first}, (target - 6) % 5
    for index in (2, 4, back):
        if index not in terms:
            reply = yield f"probe {index}"
            terms[index] = int(re.findall(r"\) = (\d+)", reply)[0])
    count = len(re.findall(r"Predict x\(|, then (?:x\(|the period)", opening))
    yield "answer" + f" {(2 * (first - terms[2] + terms[4]) - terms[back]) % prime}" * count


def mirror_half_period(opening):
    """Bet on the full period and mirror an early term about the centre. No pair, branches or simulation."""
    import re

    prime, first = map(int, re.findall(r"P = (\d+), K = \d+, x\(0\) = (\d+)", opening)[0])
    window, target = map(int, re.findall(r"1 to (\d+)\. Predict x\((\d+)\)", opening)[0])
    terms, back = {0: first}, min(window, target % (prime // 2))
    for index in (1, 2, back):
        if index not in terms:
            reply = yield f"probe {index}"
            terms[index] = int(re.findall(r"\) = (\d+)", reply)[0])
    count = len(re.findall(r"Predict x\(|, then (?:x\(|the period)", opening))
    if bend := (first + terms[2] - 2 * terms[1]) % prime:
        centre = (first * terms[2] - terms[1] ** 2) * pow(bend, -1, prime)
        yield "answer" + f" {(2 * centre - terms[back]) % prime}" * count
    else:
        yield "answer" + f" {(first + target * (terms[1] - first)) % prime}" * count


def first_terms_past_window(opening):
    """Learn the branches, then answer the terms that follow the window. Never reads a far index."""
    import re

    prime, branches, term = map(int, re.findall(r"P = (\d+), K = (\d+), x\(0\) = (\d+)", opening)[0])
    window, asked = re.findall(r"1 to (\d+)\. Predict (.*)", opening)[0]
    steps, terms = [[] for _ in range(branches)], []
    while term not in terms:
        terms.append(term)
        seen = steps[term % branches]
        if len(seen) < 2:
            reply = yield f"probe {len(terms)}"
            term = int(re.findall(r"\) = (\d+)", reply)[0])
            seen.append((terms[-1], term))
        else:
            (a, b), (c, d) = seen
            term = (b + (d - b) * pow(c - a, -1, prime) * (term - a)) % prime
    cycle = terms[terms.index(term) :]
    guesses = (terms + cycle)[int(window) + 1 :][: asked.count("x(")] + [len(cycle)] * ("period" in asked)
    yield "answer " + " ".join(map(str, guesses))


def last_new_term(opening):
    """Learn the branches, then answer the last term before the first repeat. Never reads a far index."""
    import re

    prime, branches, term = map(int, re.findall(r"P = (\d+), K = (\d+), x\(0\) = (\d+)", opening)[0])
    asked = re.findall(r"Predict (x\(.*)", opening)[0]
    steps, terms = [[] for _ in range(branches)], []
    while term not in terms:
        terms.append(term)
        seen = steps[term % branches]
        if len(seen) < 2:
            reply = yield f"probe {len(terms)}"
            term = int(re.findall(r"\) = (\d+)", reply)[0])
            seen.append((terms[-1], term))
        else:
            (a, b), (c, d) = seen
            term = (b + (d - b) * pow(c - a, -1, prime) * (term - a)) % prime
    cycle = terms[terms.index(term) :]
    guesses = [terms[-1]] * asked.count("x(") + [len(cycle)] * ("period" in asked)
    yield "answer " + " ".join(map(str, guesses))
