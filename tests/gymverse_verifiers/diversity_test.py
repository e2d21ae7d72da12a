import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from generated_envs.algo import hidden_sort
from gymverse_envs.cli.main import main
from gymverse_envs.core.packs import installed
from gymverse_verifiers.measures import profiles
from gymverse_verifiers.measures.behaviour import commands_of, play_of
from gymverse_verifiers.measures.cache import cached
from gymverse_verifiers.measures.likeness import Embedder
from gymverse_verifiers.measures.recording import Recording, Step
from gymverse_verifiers.measures.structure import Structure, structure_of
from gymverse_verifiers.subjects import Subject
from tests.gymverse_verifiers.lookalikes.rewriting import edited

SOURCE = Path(hidden_sort.__file__).read_text()
OPENING = "Rules.\nCommands, one per turn:\n- ask A about B: Ask. Costs 2.\n- say high|low ITEMS...: Answer.\nGoal."


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GYMVERSE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize(
    ("edits", "is_same"),
    [
        ({"self.items": "self.birds", "known_heavier": "seen", "is lighter than": "bows to"}, True),
        ({"(low + high) // 2": "low"}, True),
        ({"Outcome.lost(": "Outcome.refused("}, False),
        ({"self.put_before(light, heavy)": "self.put_before(heavy, light)"}, False),
        ({"sorted(self.by_weight)": "list(self.by_weight)"}, False),
        ({'than {heavy}."': 'than {heavy} of {self.items}."'}, False),
    ],
)
def test_logic_is_blind_to_names_texts_and_the_solver_alone(edits, is_same):
    assert (structure_of(edited(SOURCE, edits)).logic == structure_of(SOURCE).logic) == is_same


@pytest.mark.parametrize("source", ["", "def broken(:", "\0", '"""Only words."""', "x = " + "1 + " * 9000 + "1"])
def test_source_that_cannot_be_read_has_no_structure(source):
    assert structure_of(source) == Structure()


def test_commands_are_read_by_their_form():
    assert list(commands_of(OPENING).values()) == [(2, False, True), (2, True, False)]


def test_play_is_blind_to_wording_but_not_to_news():
    def play(verb, *answers):
        steps = [
            Step(f"{verb} {name}", text.format(name), 0, "played") for name, text in zip("xy", answers, strict=True)
        ]
        return play_of(Recording("", OPENING, "", [], [[Step("", OPENING, 0, "played"), *steps]]))

    plain = play("ask", "{} has 1 coin.", "{} has 2 coins.")
    assert play("poke", "1 is the size of {}!", "2 is the size of {}!") == plain
    assert play("ask", "{} has 1 coin.", "{} has 3 coins.") != plain
    assert play("ask", "{} has 1 coin. Warm.", "{} has 2 coins. Cold.") != plain
    assert play("ask", "{} beats z.", "{} beats z.") != play("ask", "{} beats z.", "z beats {}.")


def test_a_second_run_neither_plays_nor_loads_the_model(cache, capsys, monkeypatch):
    argv = ["diversity", "GymVerse/HiddenSort-v0", "GymVerse/Mastermind-v0", "--json"]
    assert main(argv) == 0
    first = capsys.readouterr().out
    monkeypatch.setattr(profiles, "record", lambda *_: pytest.fail("It played."))
    monkeypatch.setattr(Embedder, "_model", property(lambda _: pytest.fail("It loaded the model.")))
    assert main(argv) == 0
    assert capsys.readouterr().out == first


@pytest.mark.parametrize("damage", [lambda text: text[:9], lambda text: text.replace("1234", "1235"), lambda _: "[]"])
def test_a_damaged_entry_is_made_again(cache, damage):
    cached("test", ["key"], lambda: [1234])
    (file,) = cache.glob("diversity/*")
    file.write_text(damage(file.read_text()))
    assert cached("test", ["key"], lambda: "again") == "again"
    assert cached("test", ["key"], lambda: "a third time") == "again"


def test_a_cache_that_cannot_be_written_is_no_error(cache):
    cache.write_text("A file, where the folder should be.")
    assert cached("test", ["key"], lambda: 5) == 5


def test_an_embedding_belongs_to_its_model_and_its_files(cache, tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(Embedder, "_encode", lambda self, pieces: calls.append(self.name) or [1.0])
    folder = tmp_path / "model"
    folder.mkdir()
    for name in ("one/model", "one/model", "other/model", folder, folder):
        Embedder(str(name)).embed("Rules.")
    (folder / "weights").write_text("Trained further.")
    Embedder(str(folder)).embed("Rules.")
    assert calls == ["one/model", "other/model", str(folder), str(folder)]


def test_episodes_belong_to_the_source_and_to_what_it_imports(tmp_path):
    pack = shutil.copytree(Path(hidden_sort.__file__).parents[1] / "tool", tmp_path / "pack/tool").parent
    subject = Subject("GymVerse/SqlDetective-v0", {}, files=(str(pack),))
    keys = [profiles._installed_source(subject)]
    for name in ("ledger.py", "sql_detective.py", "read_only_sql.py"):
        with (pack / "tool" / name).open("a") as file:
            file.write("EDITED = True\n")
        keys.append(profiles._installed_source(subject))
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3
    assert profiles._installed_source(replace(subject, name="my_env.py:MyEnv")) == ""


@pytest.mark.slow
def test_our_environments_have_no_near_copies(capsys):
    ours = [env_id for env_id in installed() if env_id.startswith("GymVerse/")]
    status = main(["diversity", *ours, "--json"])
    assert [pair for pair in json.loads(capsys.readouterr().out)["pairs"] if pair["near_copy"]] == []
    assert status == 0
