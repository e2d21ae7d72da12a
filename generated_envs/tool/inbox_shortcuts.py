"""Policies that once won without the skill. The gate holds each of them to its limits."""


def newest_plain_price(opening):
    """Send the newest plain price to everyone not on its mail. Ignores cancellations, corrections and beliefs."""
    import re

    for topic in re.findall(r"(\w+) \(\d+ mails\)", opening):
        headers = re.findall(r"(\d+) (\w+ > .*)", (yield f"open {topic}"))
        readers = {mail: set(re.findall(r"\w+", names)) for mail, names in headers}
        price = 0
        for mail in reversed(readers):
            if stated := re.search(r"price is (\d+)", (yield f"read {mail}")):
                price = stated[1]
                break
        if missed := set().union(*readers.values()) - readers[mail]:
            yield f"send {topic} {price} to {' '.join(sorted(missed))}"
    yield "finish"


def naive_off_the_deciding_mail(opening):
    """Find the true price and send it to everyone not on its mail. Works out nobody's belief."""
    import re

    for topic in re.findall(r"(\w+) \(\d+ mails\)", opening):
        headers = re.findall(r"(\d+) (\w+ > .*)", (yield f"open {topic}"))
        readers = {mail: set(re.findall(r"\w+", names)) for mail, names in headers}
        cancelled, price = [], 0
        for mail in reversed(readers):
            body = "" if mail in cancelled else (yield f"read {mail}")
            cancelled += re.findall(r"Cancel mail (\d+)", body)
            if "The price" in body or "Correction" in body:
                break
        while link := re.search(r"(\d+) (more|less) than in mail (\d+)", body):
            price += int(link[1]) * (1 if link[2] == "more" else -1)
            body = yield f"read {link[3]}"
        price += sum(map(int, re.findall(r"price is (\d+)", body)))
        if missed := set().union(*readers.values()) - readers[mail]:
            yield f"send {topic} {price} to {' '.join(sorted(missed))}"
    yield "finish"


def naive_cancels_for_all(opening):
    """Treat a cancellation as known to everyone. Does not track who saw it."""
    import re

    bodies = {}

    def price_in(mail):
        if mail not in bodies:
            bodies[mail] = (yield f"read {mail}").partition("Body: ")[2]
        if link := re.search(r"(\d+) (more|less) than in mail (\d+)", bodies[mail]):
            return (yield from price_in(link[3])) + int(link[1]) * (1 if link[2] == "more" else -1)
        return sum(map(int, re.findall(r"price is (\d+)", bodies[mail])))

    for topic in re.findall(r"(\w+) \(\d+ mails\)", opening):
        beliefs = {}
        for mail, names in re.findall(r"(\d+) (\w+ > .*)", (yield f"open {topic}"))[::-1]:
            undecided = [name for name in re.findall(r"\w+", names) if name not in beliefs]
            if undecided and f"Cancel mail {mail}." not in str(bodies) and (price := (yield from price_in(mail))):
                beliefs |= dict.fromkeys(undecided, price)
        truth = next(iter(beliefs.values()), 0)
        if wrong := [name for name in beliefs if beliefs[name] != truth]:
            yield f"send {topic} {truth} to {' '.join(wrong)}"
    yield "finish"
