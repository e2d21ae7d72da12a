"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_most_shrinking(opening):
    """Skip clauses with an unopposed letter, and take the step that most shrinks its parents. It plans no proof."""
    import re

    clauses, view, seal = {}, opening, set()
    while True:
        for number, words in re.findall(r"^(\d+): ([~a-z ]+)$", view, re.MULTILINE):
            clauses[int(number)] = {-ord(word[1]) if "~" in word else ord(word) for word in words.split()}
        if "seal" in view:
            seal = {sign * ord(letter) for letter in re.findall(r"Next seal: (\w)", view) for sign in (1, -1)}
        live = {at: one for at, one in clauses.items() if not any(other < one for other in clauses.values())}
        for _ in range(5):
            present = seal.union(*live.values())
            live = {at: one for at, one in live.items() if all(-literal in present for literal in one)}
        options = []
        for at, left in live.items():
            for to, right in live.items():
                if at > to and len(clash := [literal for literal in left if -literal in right]) == 1:
                    result = (left | right) - {clash[0], -clash[0]}
                    if not any(known <= result for known in clauses.values()):
                        size = len(result - seal) - (result < left) - (result < right)
                        options.append((not result <= seal, size, -at, -to))
        if not options:
            return
        view = yield f"resolve {-min(options)[2]} {-min(options)[3]}"
