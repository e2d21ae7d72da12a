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
