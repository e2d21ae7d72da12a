"""Distances within and between domains, nearest neighbours, near-copies and a map."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from gymverse_envs.evaluation import table
from gymverse_verifiers.measures.likeness import Profile


def survey(profiles: Sequence[Profile], domains: Mapping[str, str], threshold: float) -> dict[str, Any]:
    """`domains` gives each profile's domain by its name."""
    pairs = sorted(combinations(profiles, 2), key=lambda pair: pair[0].distance(pair[1]))
    between: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for one, other in pairs:
        between[tuple(sorted((domains[one.name], domains[other.name])))].append(one.distance(other))
    environments = []
    for profile, place in zip(profiles, _places(profiles), strict=True):
        nearest = min((other for other in profiles if other is not profile), key=profile.distance)
        entry = {"env": profile.name, "domain": domains[profile.name], "map": place, "nearest": nearest.name}
        environments.append(entry | _likeness(profile, nearest))
    listed = []
    for one, other in pairs:
        why = one.why_copy(other, threshold)
        listed.append({"envs": [one.name, other.name], **_likeness(one, other), "near_copy": bool(why), "why": why})
    return {
        "environments": environments,
        "domains": [{"domains": list(key), "distance": round(fmean(between[key]), 4)} for key in sorted(between)],
        "pairs": listed,
    }


def tabulate(found: Mapping[str, Any]) -> str:
    nearest = [
        (item["env"], item["domain"], item["nearest"], f"{item['distance']:.2f}", f"{item['shared_code']:.0%}")
        for item in found["environments"]
    ]
    means = {frozenset(item["domains"]): f"{item['distance']:.2f}" for item in found["domains"]}
    names = sorted({name for key in means for name in key})
    matrix = [(row, *(means.get(frozenset((row, column)), "-") for column in names)) for row in names]
    copies = [
        f"Near-copies: {' and '.join(pair['envs'])}, at {pair['distance']:.2f} with {pair['shared_code']:.0%} of code: "
        f"{pair['why']}."
        for pair in found["pairs"]
        if pair["near_copy"]
    ]
    parts = [
        table([("environment", "domain", "nearest", "distance", "shared code"), *nearest]),
        table([("mean distance", *names), *matrix]),
        "\n".join(copies) or "There are no near-copies.",
    ]
    return "\n\n".join(parts)


def _likeness(one: Profile, other: Profile) -> dict[str, float]:
    return {
        "distance": round(one.distance(other), 4),
        "shared_code": round(one.shared_code(other), 4),
        "behaviour_distance": round(one.behaviour_distance(other), 4),
        "story_distance": round(one.story_distance(other), 4),
    }


def _places(profiles: Sequence[Profile]) -> list[list[float]]:
    """The first two principal coordinates: the plane that best keeps the distances."""
    squares = np.array([[one.distance(other) ** 2 for other in profiles] for one in profiles])
    centring = np.eye(len(profiles)) - 1 / len(profiles)
    lengths, axes = np.linalg.eigh(-centring @ squares @ centring / 2)
    places: list[list[float]] = (axes * np.sqrt(lengths.clip(0)))[:, :-3:-1].round(4).tolist()
    return places
