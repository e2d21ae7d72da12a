"""Policies that once won without the skill. The gate holds each of them to its limits."""


def never_read_the_false_list(opening):
    """Chase the rule with the fewest unknown names. Ignores the False list, so it never drops a decoy for it."""
    import re

    true, tried = (set(re.search("True: (.*?)\\.", opening)[1].split()), set())

    def chase(fact):
        tried.add(fact)
        reply = yield f"lookup {fact}"
        rules = [(n, body.split(" & ")) for n, body in re.findall("(\\d+): (.*) ->", reply)]
        for n, needs in sorted(rules, key=lambda r: len(set(r[1]) - true)):
            for p in needs:
                if p not in true and (not set(needs) - true & tried):
                    yield from chase(p)
            if true.issuperset(needs):
                true.add(fact)
                yield f"apply {n}"
                return

    yield from chase(re.search("Goal: (\\w+)", opening)[1])


def avoid_two_unknowns(opening):
    """Rank names by rule shape, as decoys have exactly two unknowns. Ignores the False list and keeps no proof tree."""
    import re

    true = set(re.search("True: (.*?)\\.", opening)[1].split())
    todo, done, rules = ({re.search("Goal: (\\w+)", opening)[1]: 0}, set(), [])
    while todo:
        fact = min(todo, key=todo.get)
        rank = todo.pop(fact)
        done.add(fact)
        found = re.findall("(\\d+): (.*) ->", (yield f"lookup {fact}"))
        new = [(n, set(body.split(" & ")) - true, fact) for n, body in found]
        rules += new
        for _, needs, _ in new if all(r[1] for r in new) else []:
            for p in sorted(needs - done):
                todo[p] = rank + (len(needs) == 2 and len(new) > 1)
        while ready := [r for r in rules if r[1] <= true and r[2] not in true]:
            true.add(ready[0][2])
            yield f"apply {ready[0][0]}"


def first_letter_of_first_rule(opening):
    """Look up the first letter of the first rule until it is true, then apply the rules backwards."""
    import re

    true = set(re.search(r"True: (.*?)\.", opening)[1].split())

    def chase(fact):
        if rule := re.search(r"(\d+): (.*) ->", (yield f"lookup {fact}")):
            for premise in rule[2].split(" & "):
                if premise not in true:
                    yield from chase(premise)
            yield f"apply {rule[1]}"

    yield from chase(re.search(r"Goal: (\w+)", opening)[1])


def follow_refusals(opening):
    """Apply each rule, and look up the letter that a refusal names, or else the rule's letters. Reads neither list."""
    import re

    seen = set()

    def chase(fact):
        seen.add(fact)
        refused = []
        for number, body in re.findall(r"(\d+): (.*) ->", (yield f"lookup {fact}")):
            reply = yield f"apply {number}"
            if f"{fact} is true" in reply:
                return True
            named = re.search(r"needs (.*) to be true", reply)
            refused.append((number, named[1].split(" and ") if named else body.split(" & ")))
        for number, missing in sorted(refused, key=lambda rule: len(rule[1])):
            for premise in missing:
                if premise in seen or not (yield from chase(premise)):
                    break
            else:
                yield f"apply {number}"
                return True
        return False

    yield from chase(re.search(r"Goal: (\w+)", opening)[1])


def newest_letter(opening):
    """Look up the latest letter that the opening lacks, and apply any rule that is ready. Drops no rule."""
    import re

    true = set(re.search(r"True: (.*?)\.", opening)[1].split())
    old = set(re.findall(r"\w+", opening[opening.index("True: ") :]))
    todo, rules = [re.search(r"Goal: (\w+)", opening)[1]], []
    while todo:
        fact = todo.pop()
        for number, body in re.findall(r"(\d+): (.*) ->", (yield f"lookup {fact}")):
            needs = body.split(" & ")
            rules.append((number, set(needs), fact))
            todo += [premise for premise in needs if premise not in old]
            old.update(needs)
        while ready := [rule for rule in rules if rule[1] <= true and rule[2] not in true]:
            true.add(ready[0][2])
            yield f"apply {ready[0][0]}"


def most_new_names(opening):
    """Follow the rules with the most new names, and try them until one works. It never reads which facts are false."""
    import re

    seen = set(re.findall(r"\b[a-z]+\b", opening[opening.rindex("True:") :].split("\n")[0]))

    def follow(fact):
        found = re.findall(r"(\d+): (.*) ->", (yield f"lookup {fact}"))
        rules = [(number, [name for name in body.split(" & ") if name not in seen]) for number, body in found]
        seen.update(*(new for _, new in rules))
        for number, new in [rule for rule in rules if len(rule[1]) == max(len(other) for _, other in rules)]:
            for name in new:
                if not (yield from follow(name)):
                    break
            else:
                if "is true" in (yield f"apply {number}"):
                    return True

    yield from follow(re.findall(r"Goal: (\w+)", opening)[0])
