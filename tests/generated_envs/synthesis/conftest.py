import json
from functools import cache

import pytest

from generated_envs.synthesis import command, gating, neighbours, workflow
from gymverse_envs.cli.main import main
from gymverse_envs.core.packs import installed
from gymverse_verifiers.measures.likeness import Embedder
from gymverse_verifiers.measures.profiles import profiles_of
from gymverse_verifiers.subjects import subjects_of
from tests.generated_envs.synthesis.scripted import reply_line
from tests.programs import needs

NEIGHBOUR = "GymVerse/HiddenSort-v0"

embedder = cache(Embedder)
profiles = cache(lambda model: profiles_of(subjects_of(NEIGHBOUR), model))
try_draft = cache(lambda draft, settings: gating.try_draft(draft, settings, "fixed"))


class Run:
    """`gymverse synthesize` on one folder."""

    def __init__(self, out, capsys):
        self.out, self._capsys = out, capsys

    def __call__(self, *argv, status=0):
        assert main(["synthesize", "--out", str(self.out), "--seeds=2", "--json", *map(str, argv)]) == status
        printed, self.said = self._capsys.readouterr()
        return json.loads(printed) if printed else None

    def requests(self):
        lines = map(json.loads, (self.out / "requests.jsonl").read_text().splitlines())
        return {line["custom_id"]: line["body"]["messages"] for line in lines}

    def answer(self, *texts, argv=()):
        file = self.out.parent / "replies.jsonl"
        file.write_text("\n".join(reply_line(*pair) for pair in zip(self.requests(), texts, strict=True)))
        return self("--replies", file, *argv)


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """All is real, but there is one neighbour, and the same slow work is done once for all tests."""
    needs("bwrap")
    monkeypatch.setattr(neighbours, "installed", lambda: {NEIGHBOUR: installed()[NEIGHBOUR]})
    monkeypatch.setattr(neighbours, "profiles_of", lambda subjects, model: profiles(model))
    monkeypatch.setattr(command, "Embedder", embedder)
    monkeypatch.setattr(workflow, "try_draft", lambda draft, settings, secret: try_draft(draft, settings))
    return Run(tmp_path / "my pack", capsys)
