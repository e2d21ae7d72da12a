"""Make the sources of a family's members."""

import inspect
from pathlib import Path

from gymverse_envs.core.packs import Listing, installed, module_name
from gymverse_verifiers.sample import Sample
from tests.gymverse_verifiers.lookalikes.families import AFRESH_CHANGES, Family
from tests.gymverse_verifiers.lookalikes.rewriting import edited, redrawn, restructured, retold, with_nouns

COPIES = ("nouns replaced", "restructured", "redrawn", "afresh in the old story", "afresh in a new story")
RELATIVES = ("easier", "harder", "changed and afresh")


def original_of(family: Family) -> Listing:
    return installed()[f"GymVerse/{family.original}-v0"]


def members(family: Family) -> dict[str, Sample]:
    """By kind, a sample that has only a name, a source and rules."""
    task = original_of(family).load()
    source = Path(inspect.getfile(task)).read_text()
    reworded = with_nouns(edited(source, family.rewording), family.nouns)
    made = {
        "nouns replaced": (with_nouns(source, family.nouns), family.story),
        "restructured": (restructured(retold(reworded, "Skin", family.story)), family.story),
        "redrawn": (restructured(redrawn(retold(reworded, "Skin", family.story))), family.story),
    }
    for kind, change in (("easier", family.easier), ("harder", family.harder)):
        made[kind] = edited(source, change.edits), f"{task._rules} {change.rules}"
    if (file := Path(__file__).with_name("afresh") / f"{module_name(family.original)}.py").exists():
        pairs = (pair.rsplit("=", 1) for pair in family.nouns.split())
        old_nouns = " ".join(f"{new}={old}" for old, new in pairs if old.isalpha())
        made["afresh in a new story"] = file.read_text(), family.story
        made["afresh in the old story"] = with_nouns(file.read_text(), old_nouns), family.paraphrase
        change = AFRESH_CHANGES[family.original]
        changed = with_nouns(edited(file.read_text(), change.edits), old_nouns)
        made["changed and afresh"] = changed, f"{family.paraphrase} {change.rules}"
    return {kind: as_sample(family.original + kind.title().replace(" ", ""), *parts) for kind, parts in made.items()}


def as_sample(name: str, source: str, rules: str) -> Sample:
    return Sample(name, None, retold(source, name, rules), " ".join(rules.split()), {}, "")
