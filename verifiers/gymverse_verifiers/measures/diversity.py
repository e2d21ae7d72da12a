"""Distances within and between domains, nearest neighbours, near-copies and a map."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from gymverse_envs.core.errors import UsageError
from gymverse_envs.evaluation.report import table
from gymverse_verifiers.isolation.apart import call_apart, cores, side_by_side
from gymverse_verifiers.measures.likeness import Embedder, Profile
from gymverse_verifiers.sample import Sample, sample_of
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.subjects import Subject
from gymverse_verifiers.verdicts import Failure, printable


def profiles_of(subjects: Sequence[Subject], embedder: Embedder) -> list[Profile]:
    from tqdm import tqdm

    samples = side_by_side(_sample, subjects, cores())
    coming = tqdm(zip(subjects, samples, strict=True), total=len(subjects), unit="environment", leave=False)
    return [embedder.profile(subject.name, sample) for subject, sample in coming]


def _sample(subject: Subject) -> Sample:
    try:
        return call_apart(sample_of, subject, Settings())
    except Failure as failure:
        raise UsageError(f"{subject.name} cannot be played; see `gymverse verify`. {printable(str(failure))}") from None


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
    listed = [
        {"envs": [one.name, other.name], **_likeness(one, other), "near_copy": one.is_near_copy(other, threshold)}
        for one, other in pairs
    ]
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
        f"Near-copies: {' and '.join(pair['envs'])}, at {pair['distance']:.2f} with {pair['shared_code']:.0%} of code."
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
    return {"distance": round(one.distance(other), 4), "shared_code": round(one.shared_code(other), 4)}


def _places(profiles: Sequence[Profile]) -> list[list[float]]:
    """The first two principal components."""
    vectors = np.array([profile.vector for profile in profiles])
    left, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    places: list[list[float]] = (left * lengths)[:, :2].round(4).tolist()
    return places
