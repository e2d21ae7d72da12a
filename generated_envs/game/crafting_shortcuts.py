"""Policies that once won without the skill. The gate holds each of them to its limits."""


def first_recipe(opening):
    """Use each item's first recipe, and fetch whatever it needs. Compare nothing."""
    import re

    def amounts(text):
        return {name: int(amount) for amount, name in re.findall(r"(\d+) ([a-z]+)", text)}

    deposits = amounts(re.findall("Deposits: .*", opening)[0])
    items, options = re.findall(r"Target: (\w+)", opening), {}
    for item in items:
        lines = re.findall(r"(r\d+): (.*) -> (\d+)", (yield f"study {item}"))
        options[item] = [(name, int(batch), amounts(inputs)) for name, inputs, batch in lines]
        items += [part for part in options[item][0][2] if part not in deposits and part not in items]
    chosen = {item: recipes[0] for item, recipes in options.items()}

    def runs(item):
        demand = sum(inputs[item] * runs(user) for user, (_, _, inputs) in chosen.items() if item in inputs)
        return -(-max(1, demand) // chosen[item][1])

    def size(item):
        return 1 + sum(size(part) for part in chosen[item][2] if part in chosen)

    for material in sorted({name for _, _, inputs in chosen.values() for name in inputs if name in deposits}):
        yield f"gather {material}"
    for item in sorted(chosen, key=size):
        yield f"craft {chosen[item][0]} {runs(item)}"


def popular_materials(opening):
    """Use the recipes whose materials are named most often. Check no amounts."""
    import re

    def amounts(text):
        return {name: int(amount) for amount, name in re.findall(r"(\d+) ([a-z]+)", text)}

    deposits = amounts(re.findall("Deposits: .*", opening)[0])
    items, options = re.findall(r"Target: (\w+)", opening), {}
    for item in items:
        lines = re.findall(r"(r\d+): (.*) -> (\d+)", (yield f"study {item}"))
        options[item] = [(name, int(batch), amounts(inputs)) for name, inputs, batch in lines]
        items += [part for part in options[item][0][2] if part not in deposits and part not in items]

    def popularity(recipe):
        return sum(
            name in other[2] for name in recipe[2] if name in deposits for pair in options.values() for other in pair
        )

    chosen = {item: max(recipes, key=popularity) for item, recipes in options.items()}

    def runs(item):
        demand = sum(inputs[item] * runs(user) for user, (_, _, inputs) in chosen.items() if item in inputs)
        return -(-max(1, demand) // chosen[item][1])

    def size(item):
        return 1 + sum(size(part) for part in chosen[item][2] if part in chosen)

    for material in sorted({name for _, _, inputs in chosen.values() for name in inputs if name in deposits}):
        yield f"gather {material}"
    for item in sorted(chosen, key=size):
        yield f"craft {chosen[item][0]} {runs(item)}"


def naive_unchecked_cover(opening):
    """Choose by the count of materials and a rough scarcity. Never check demand against the deposits."""
    import itertools
    import re

    def amounts(text):
        return {name: int(amount) for amount, name in re.findall(r"(\d+) ([a-z]+)", text)}

    deposits = amounts(re.findall("Deposits: .*", opening)[0])
    items, options = re.findall(r"Target: (\w+)", opening), {}
    for item in items:
        lines = re.findall(r"(r\d+): (.*) -> (\d+)", (yield f"study {item}"))
        options[item] = [(name, int(batch), amounts(inputs)) for name, inputs, batch in lines]
        items += [part for part in options[item][0][2] if part not in deposits and part not in items]
    trips = int(re.findall(r"You may gather (\d+)", opening)[0])

    def cost(choice):
        materials = {name for _, _, inputs in choice for name in inputs if name in deposits}
        shares = (
            amount / batch / deposits.get(name, 9) for _, batch, inputs in choice for name, amount in inputs.items()
        )
        return (0, sum(shares)) if len(materials) == trips else (1, 0)

    chosen = dict(zip(options, min(itertools.product(*options.values()), key=cost), strict=True))

    def runs(item):
        demand = sum(inputs[item] * runs(user) for user, (_, _, inputs) in chosen.items() if item in inputs)
        return -(-max(1, demand) // chosen[item][1])

    def size(item):
        return 1 + sum(size(part) for part in chosen[item][2] if part in chosen)

    for material in sorted({name for _, _, inputs in chosen.values() for name in inputs if name in deposits}):
        yield f"gather {material}"
    for item in sorted(chosen, key=size):
        yield f"craft {chosen[item][0]} {runs(item)}"
