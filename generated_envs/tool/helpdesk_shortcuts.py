"""Policies that once won without the skill. The gate holds each of them to its limits."""


def broadest_line(opening):
    """Apply the line that catches most cases in general. Never compares a rule with this customer or order."""
    import re

    policies = {}
    for name, item, topic in re.findall(r"Ticket from (\w+): (\w+), topic (\w+)", opening):
        number = re.search(rf"(\d+) \({item}\)", (yield f"customer {name}"))[1]
        price = int("".join(re.findall(r"price (\d+)", (yield f"order {number}"))) or 0)
        text = policies[topic] = policies.get(topic) or (yield f"policy {topic}")
        rest, options = 1, [(0, "deny")]
        for condition, remedy in re.findall(r"^(If .*|Otherwise): ([rd].*?)%?\.$", text, re.M):
            caught = rest
            for field, test, value in re.findall(r"(tier|age|price) is (not |over |under |at \w+ |)(\w+)", condition):
                below = 1 / 3 if field == "tier" else int(value) / 60 if field == "age" else (int(value) - 12) / 192
                caught *= 1 - below if test in ("not ", "over ", "at least ") else below
            rest -= caught
            options.append((caught, remedy))
        verb, *share = max(options)[1].split()
        yield f"refund {number} {price * int(share[0]) // 100}" if share else f"{verb} {number}"
    yield "close"


def first_line(opening):
    """Apply the first remedy printed in the policy. Reads no condition and follows no referral."""
    import re

    policies = {}
    for name, item, topic in re.findall(r"Ticket from (\w+): (\w+), topic (\w+)", opening):
        number = re.search(rf"(\d+) \({item}\)", (yield f"customer {name}"))[1]
        price = int("".join(re.findall(r"price (\d+)", (yield f"order {number}"))) or 0)
        text = policies[topic] = policies.get(topic) or (yield f"policy {topic}")
        verb, *share = (re.findall(r": (replace|deny|refund \d+)", text) or ["deny"])[0].split()
        yield f"refund {number} {price * int(share[0]) // 100}" if share else f"{verb} {number}"
    yield "close"


def always_otherwise(opening):
    """Apply the last remedy printed in the policy. Reads no condition and follows no referral."""
    import re

    policies = {}
    for name, item, topic in re.findall(r"Ticket from (\w+): (\w+), topic (\w+)", opening):
        number = re.search(rf"(\d+) \({item}\)", (yield f"customer {name}"))[1]
        price = int("".join(re.findall(r"price (\d+)", (yield f"order {number}"))) or 0)
        text = policies[topic] = policies.get(topic) or (yield f"policy {topic}")
        verb, *share = (re.findall(r": (replace|deny|refund \d+)", text) or ["deny"])[-1].split()
        yield f"refund {number} {price * int(share[0]) // 100}" if share else f"{verb} {number}"
    yield "close"


def naive_never_follow_referrals(opening):
    """Read only the ticket's own policy, and pass over any rule that refers to another one."""
    import re

    def fits(case, field, test, value):
        if field == "tier":
            return (case[field] == value) != (test == "not ")
        above = int(case[field]) - int(value) + (test in ("under ", "at least ")) > 0
        return above == (test in ("over ", "at least "))

    policies = {}
    for name, item, topic in re.findall(r"Ticket from (\w+): (\w+), topic (\w+)", opening):
        customer = yield f"customer {name}"
        number = re.search(rf"(\d+) \({item}\)", customer)[1]
        case = dict(re.findall(r"(tier|price|age) (\w+)", customer + (yield f"order {number}")))
        if topic not in policies:
            policies[topic] = re.findall(r"^(?:If|Otherwise)(.*): ([rd].*?)%?\.$", (yield f"policy {topic}"), re.M)
        remedies = [
            remedy
            for condition, remedy in policies[topic]
            if all(fits(case, *test) for test in re.findall(r"(\w+) is (not |over |under |at \w+ |)(\w+)", condition))
        ]
        verb, *share = (remedies or ["deny"])[0].split()
        yield f"refund {number} {int(case['price']) * int(share[0]) // 100}" if share else f"{verb} {number}"
    yield "close"
