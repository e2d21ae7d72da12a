"""Score the test for near-copies on model-written copies and relatives: python -m perf.diversity [tuning | reported]...

Each is held against all installed environments, first as a stranger and then as a declared relative of its original.
"""

import sys
from collections import Counter

from generated_envs.synthesis.neighbours import Neighbours
from gymverse_envs.core.packs import installed
from gymverse_envs.evaluation.report import table
from gymverse_verifiers.measures.likeness import NEAR_COPY_DISTANCE, Embedder
from gymverse_verifiers.measures.profiles import profile_of_draft, profiles_of
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.subjects import subjects_of
from tests.gymverse_verifiers.lookalikes.cases import COPIES, RELATIVES, members, original_of
from tests.gymverse_verifiers.lookalikes.families import REPORTED, TUNING

HALVES = {"tuning": TUNING, "reported": REPORTED}
COLUMNS = ("cases", "rejected", "rejected as a relative", "original is nearest")


def score(half: str, embedder: Embedder) -> str:
    neighbours = Neighbours("Lookalikes", embedder, NEAR_COPY_DISTANCE)
    suite = profiles_of([subject for env_id in installed() for subject in subjects_of(env_id)], embedder)
    counts: dict[str, Counter[str]] = {kind: Counter() for kind in (*COPIES, *RELATIVES)}
    siblings = 0
    for family in HALVES[half]:
        parent, samples = original_of(family).env_id, members(family)
        for kind, sample in samples.items():
            profile = profile_of_draft(sample, embedder, Settings(sandbox=True))
            if not profile.play:
                sys.exit(f"{sample.class_name} cannot be played in the sandbox.")
            verdicts = (neighbours.environment_copied(sample, [], declared) for declared in ("", parent))
            found = (True, *verdicts, min(suite, key=profile.distance).name == parent)
            counts[kind].update(column for column, holds in zip(COLUMNS, found, strict=True) if holds)
        siblings += bool(neighbours.environment_copied(samples["harder"], [samples["easier"]], parent))
    rows = [(kind, *(str(count[column]) for column in COLUMNS)) for kind, count in counts.items()]
    return f"{table([(half, *COLUMNS), *rows])}\nHarder relatives rejected beside their easier siblings: {siblings}.\n"


if __name__ == "__main__":
    embedder = Embedder()
    for half in sys.argv[1:] or HALVES:
        print(score(half, embedder))
