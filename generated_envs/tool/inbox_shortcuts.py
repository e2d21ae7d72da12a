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
