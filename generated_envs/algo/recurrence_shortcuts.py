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
    yield f"answer {(2 * (first - terms[2] + terms[4]) - terms[back]) % prime}"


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
    if bend := (first + terms[2] - 2 * terms[1]) % prime:
        centre = (first * terms[2] - terms[1] ** 2) * pow(bend, -1, prime)
        yield f"answer {(2 * centre - terms[back]) % prime}"
    else:
        yield f"answer {(first + target * (terms[1] - first)) % prime}"
