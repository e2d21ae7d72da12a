"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_triangle_hub(opening):
    """Paint forced regions. When stuck, give the region in most open triangles their rarest colour. Seeks no clash."""
    import re

    painted = dict(re.findall(r"(\w+) (\w+)", re.search(r"Painted: (.*)", opening)[1]))
    borders, text = {}, opening
    while True:
        for region, listed in re.findall(r"(?m)^(\w+) borders (.*)\.", text):
            borders[region] = listed.split(", ")
        left = {
            region: sorted({"red", "green", "blue"} - {painted.get(other) for other in near})
            for region, near in borders.items()
            if region not in painted
        }
        moves = []
        for region, colours in left.items():
            near = [other for other in borders[region] if other in left]
            corners = [other for other in near for third in borders[other] if third in near]
            wanted = {colour: sum(colour in left[other] for other in corners + near) for colour in colours}
            lean = {colour: sum(wanted.values()) - 2 * wanted[colour] for colour in colours}
            moves += [(-len(colours), lean[colour], len(corners), region, colour) for colour in colours]
        if not moves:
            return
        region, colour = max(moves)[-2:]
        painted[region] = colour
        text = yield f"paint {region} {colour}"


def naive_least_wanted_colour(opening):
    """Paint forced regions. When stuck, use the colour that neighbours want least. Tests no supposition."""
    import re

    painted = dict(re.findall(r"(\w+) (\w+)", re.search(r"Painted: (.*)", opening)[1]))
    borders, text = {}, opening
    while True:
        for region, listed in re.findall(r"(?m)^(\w+) borders (.*)\.", text):
            borders[region] = listed.split(", ")
        left = {
            region: sorted({"red", "green", "blue"} - {painted.get(other) for other in near})
            for region, near in borders.items()
            if region not in painted
        }
        moves = []
        for region, colours in left.items():
            near = [other for other in borders[region] if other in left]
            wanted = {colour: sum(colour in left[other] for other in near) for colour in colours}
            lean = {colour: sum(wanted.values()) - 2 * wanted[colour] for colour in colours}
            moves += [(-len(colours), lean[colour], len(near), region, colour) for colour in colours]
        if not moves:
            return
        region, colour = max(moves)[-2:]
        painted[region] = colour
        text = yield f"paint {region} {colour}"


def chord_by_shape(opening):
    """When stuck, avoid the shared colour of a busy border in many squares and no triangle. Follows no supposition."""
    import re

    painted = dict(re.findall(r"(\w+) (\w+)", re.search(r"Painted: (.*)", opening)[1]))
    borders, text = {}, opening

    def shape(pair):
        first, second = pair
        shared = left[first] & left[second]
        both = all(
            {shared <= left[other] or left[other] == left[end] for other in near[end] - set(pair)} != {False}
            for end in pair
        )
        squares = sum(len(near[other] & near[second]) - 1 for other in near[first] - {second})
        return min(3, len(near[first]), len(near[second])), both, squares

    while True:
        for region, listed in re.findall(r"(?m)^(\w+) borders ([a-z, ]+)\.", text):
            borders[region] = set(listed.split(", "))
        left = {
            region: {"red", "green", "blue"} - {painted.get(other) for other in others}
            for region, others in borders.items()
            if region not in painted
        }
        near = {region: borders[region] & set(left) for region in left}
        region = min(left, key=lambda blank: len(left[blank]))
        colours = left[region]
        pairs = [(a, b) for a in left for b in sorted(near[a]) if len(left[a] & left[b]) == 1 and not near[a] & near[b]]
        if len(colours) > 1 and pairs:
            region, other = max(pairs, key=shape)
            colours = left[region] - left[other]
        painted[region] = min(colours or {"red"})
        text = yield f"paint {region} {painted[region]}"
