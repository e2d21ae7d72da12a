"""The gallery says what the environments do now."""

import runpy
from collections import Counter

import pytest

from gymverse_envs import list_envs
from gymverse_envs.core.packs import DOMAINS
from tests.pages import ROOT

GALLERY = ROOT / "docs/gallery"
build = runpy.run_path(GALLERY / "build.py")


@pytest.mark.parametrize("domain", DOMAINS)
def test_the_page_is_fresh(domain):
    assert (GALLERY / f"{domain}.md").read_text() == build["page"](domain), "Run python docs/gallery/build.py pages"


def test_the_model_played_figures_are_those_of_the_stored_commands():
    assert {episode.env_id for episode in build["model_played"]() if episode.success} == set(list_envs())
    played = Counter(episode.complexity for episode in build["curve_episodes"]())
    won = Counter(episode.complexity for episode in build["curve_episodes"]() if episode.success)
    assert (
        "| won | " + " | ".join(f"{won[level]} of {played[level]}" for level in sorted(played))
        in (ROOT / "docs/results/environments.md").read_text()
    )
