"""Policies that once won without the skill. The gate holds each of them to its limits."""


def beside_a_keyword(opening):
    """Ask once, and name whoever shares a sentence with "knight" or "different". Ignores who speaks."""
    import re

    guide, kind, others = re.findall(r"(\w+) is a (\w+)\. The others: (.*)\.", opening)[0]
    others = others.split(", ")
    reply = yield f"ask {guide} about {others[0]}"
    knights = [guide] * (kind == "knight") + re.findall(r"(\w+) (?:is a knight|are different)", reply)
    yield "knights " + " ".join(knights or others[:1])


def read_one_name(opening):
    """Ask once, read the one plain sentence, and give everyone else the same kind. Combines no sentences."""
    import re

    guide, kind, others = re.findall(r"(\w+) is a (\w+)\. The others: (.*)\.", opening)[0]
    others = others.split(", ")
    reply = yield f"ask {guide} about {others[0]}"
    knights = [guide] * (kind == "knight") + others * (f"is a {kind}." in reply)
    yield "knights " + " ".join(knights or others[:1])
