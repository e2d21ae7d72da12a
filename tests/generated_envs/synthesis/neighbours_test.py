from dataclasses import replace

import pytest

from generated_envs.synthesis import neighbours as module
from generated_envs.synthesis.candidates import Brief, Candidate
from generated_envs.synthesis.neighbours import Neighbours
from gymverse_envs.core.packs import installed
from gymverse_verifiers.measures import profiles
from gymverse_verifiers.measures.likeness import NEAR_COPY_DISTANCE, Embedder
from tests.gymverse_verifiers.lookalikes.cases import as_sample, members
from tests.gymverse_verifiers.lookalikes.families import TUNING
from tests.gymverse_verifiers.lookalikes.rewriting import edited, with_nouns
from tests.programs import needs

SORT, MASTERMIND = "GymVerse/HiddenSort-v0", "GymVerse/Mastermind-v0"
FAMILY = TUNING[0]
RULES = installed()[SORT].load()._rules
EMBEDDER = Embedder()


@pytest.fixture(autouse=True)
def two_installed(monkeypatch):
    monkeypatch.setattr(module, "installed", lambda: {env_id: installed()[env_id] for env_id in (SORT, MASTERMIND)})


@pytest.fixture
def cases():
    needs("bwrap")
    return members(FAMILY)


def neighbours(**options):
    return Neighbours("Run", EMBEDDER, NEAR_COPY_DISTANCE, **options)


def changed(sample, name, edits, rules=""):
    return as_sample(name, edited(sample.source, edits), f"{sample.rules} {rules}")


def candidate(name, summary, parent=""):
    brief = Brief(diagnosis="", kind="harder", parent=parent, reason="", evidence="")
    concept = {"name": name, "summary": summary}
    return Candidate(number=1, domain="algo", topic="", split="train", brief=brief, concept=concept)


@pytest.mark.parametrize(
    ("kind", "parent", "why"),
    [
        ("nouns replaced", "", "the code is the same"),
        ("nouns replaced", SORT, "the code is the same"),
        ("restructured", "", "on the same seeds"),
        ("restructured", SORT, "on the same seeds"),
        ("redrawn", "", "the code and the episodes"),
        ("redrawn", MASTERMIND, "the code and the episodes"),
        ("afresh in the old story", "", "the rules and the episodes"),
    ],
)
def test_a_copy_is_rejected(cases, kind, parent, why):
    said = neighbours().environment_copied(cases[kind], [], parent)
    assert SORT in said
    assert why in said


@pytest.mark.parametrize("parent", ["", SORT])
def test_a_changed_mechanic_passes_beside_its_sibling(cases, parent):
    assert neighbours().environment_copied(cases["harder"], [cases["easier"]], parent) == ""


def test_a_sibling_in_a_new_skin_is_a_copy(cases):
    skin = as_sample("Skin", with_nouns(cases["harder"].source, FAMILY.nouns), FAMILY.story)
    assert "near-copy of HiddenSortHarder" in neighbours().environment_copied(skin, [cases["harder"]], SORT)


def test_other_knobs_make_a_relative_but_no_new_environment(cases):
    smaller = changed(cases["nouns replaced"], "Smaller", {"(5, 6, 7, 8, 9, 10,": "(3, 4, 5, 6, 7, 8,"})
    assert neighbours().environment_copied(smaller, [], SORT) == ""
    assert "texts and numbers" in neighbours().environment_copied(smaller, [])


def test_a_relative_of_a_relative_may_be_near_the_first_of_its_line(cases):
    easier = cases["easier"]
    grandchild = as_sample("Grandchild", edited(easier.source, {" - 1} between": " > 1} between"}), FAMILY.story)
    assert SORT in neighbours().environment_copied(grandchild, [])
    assert neighbours().environment_copied(grandchild, [easier], f"Run/{easier.class_name}-v0") == ""


def test_a_new_solver_alone_makes_no_relative(cases):
    other = changed(cases["nouns replaced"], "Other", {"(low + high) // 2": "(low + high - 1) // 2"})
    assert "the code is the same" in neighbours().environment_copied(other, [], SORT)


def test_with_no_sandbox_a_draft_is_judged_unplayed(cases, monkeypatch, tmp_path):
    monkeypatch.setattr(profiles, "sandbox_problem", lambda: "bwrap is not on the PATH")
    trace = tmp_path / "ran"
    skin = cases["nouns replaced"]
    telling = replace(skin, source=f"{skin.source}\nopen({str(trace)!r}, 'w').close()\n")
    neighbours().environment_copied(telling, [])
    assert not trace.exists()
    assert SORT in neighbours().environment_copied(as_sample("Unplayed", skin.source, skin.rules), [])


def test_a_hidden_environment_counts_but_is_never_named(cases):
    hiding = neighbours(hidden={SORT})
    assert list(hiding.rules([])) == ["Mastermind"]
    assert hiding.environment_copied(cases["redrawn"], []) == "It is a near-copy of an existing environment."
    assert hiding.concept_copied(RULES, []) == "It is a near-copy of an existing environment. Design another mechanic."


def test_a_concept_is_a_copy_only_in_the_same_sentences():
    assert "HiddenSort" in neighbours().concept_copied(with_nouns(RULES, FAMILY.nouns), [])
    assert "HiddenSort" in neighbours().concept_copied(RULES, [], MASTERMIND)
    assert neighbours().concept_copied(f"{RULES} {FAMILY.harder.rules}", []) == ""


def test_a_relative_may_keep_the_sentences_of_its_line():
    line = [candidate("Child", RULES, SORT), candidate("Stranger", FAMILY.story)]
    assert neighbours().concept_copied(RULES, line, SORT) == ""
    assert neighbours().concept_copied(RULES, line, "Run/Child-v0") == ""
    assert "Stranger" in neighbours().concept_copied(FAMILY.story, line, SORT)
