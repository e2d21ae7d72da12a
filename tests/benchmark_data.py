"""Data for the benchmarks' tests: small files of our own, and the real ones where $GYMVERSE_TEST_DATA names them."""

import json
import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.programs import COMPILER, needs

ALFWORLD, WEBSHOP, SEARCHQA, TEXTWORLD = (
    f"GymVerse/{name}-v0" for name in ("ALFWorld", "WebShop", "SearchQA", "TextWorld")
)


def real(name):
    if not os.environ.get("GYMVERSE_TEST_DATA"):
        pytest.skip("GYMVERSE_TEST_DATA does not name a folder with the benchmarks' real data.")
    return Path(os.environ["GYMVERSE_TEST_DATA"], name)


def real_arguments(env_id):
    if env_id == SEARCHQA:
        return {"questions": str(real("searchqa/hotpotqa_dev500.jsonl")), "corpus": str(real("searchqa/corpus.jsonl"))}
    if env_id == TEXTWORLD:
        needs(COMPILER)
        return {"kind": "cooking", "games_per_level": 1, "complexity": 1}
    return {"data_dir": str(real("alfworld" if env_id == ALFWORLD else "webshop/data"))}


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path


def play(env, actions):
    return [env.step(action) for action in actions][-1]


def newer_rules(task):
    """The domain and grammar that the installed `alfworld` package ships."""
    folder = Path(find_spec("alfworld").origin).with_name("data")
    grammar = (folder / "alfred.twl2").read_text().replace("UNKNOWN GOAL", task)
    return {"pddl_domain": (folder / "alfred.pddl").read_text(), "grammar": grammar}


_KITCHEN = """
(define (problem kitchen) (:domain alfred)
(:objects agent1 - agent
  Egg_bar_1 Egg_bar_2 - object  Fridge_bar_1 Shelf_bar_1 Shelf_bar_2 Microwave_bar_1 - receptacle
  loc_bar_0 loc_bar_1 loc_bar_2 loc_bar_3 - location  EggType KnifeType ButterKnifeType - otype
  FridgeType ShelfType MicrowaveType SinkBasinType - rtype)
(:init (atLocation agent1 loc_bar_0)  ; the middle of the room
  (receptacleType Fridge_bar_1 FridgeType) (receptacleType Microwave_bar_1 MicrowaveType)
  (receptacleType Shelf_bar_1 ShelfType) (receptacleType Shelf_bar_2 ShelfType) (openable Fridge_bar_1)
  (receptacleAtLocation Fridge_bar_1 loc_bar_1) (receptacleAtLocation Microwave_bar_1 loc_bar_2)
  (receptacleAtLocation Shelf_bar_1 loc_bar_3) (receptacleAtLocation Shelf_bar_2 loc_bar_3)
  (objectType Egg_bar_1 EggType) (objectType Egg_bar_2 EggType) (canContain ShelfType EggType)
  (pickupable Egg_bar_1) (pickupable Egg_bar_2) (heatable Egg_bar_1) (heatable Egg_bar_2)
  (inReceptacle Egg_bar_1 Fridge_bar_1) (inReceptacle Egg_bar_2 Fridge_bar_1)
  (objectAtLocation Egg_bar_1 loc_bar_1) (objectAtLocation Egg_bar_2 loc_bar_1))
(:goal (exists (?r - receptacle ?o - object)
  (and (objectType ?o EggType) (receptacleType ?r ShelfType) (inReceptacle ?o ?r) %s))))
"""


def write_kitchen(folder, name="a", hot=False, split="train", **changes):
    game = newer_rules(f"put a {'hot ' * hot}egg on a shelf")
    game |= {"pddl_problem": _KITCHEN % ("(isHot ?o)" * hot), "solvable": True, **changes}
    return write_lines(folder / "json_2.1.1" / split / name / "trial" / "game.tw-pddl", [game])


def item(asin, name, pricing="$12.50", **options):
    return {
        "asin": asin,
        "name": name,
        "full_description": f"All about the {name.lower()}.",
        "small_description": ["Hand wash "],
        "pricing": pricing,
        "query": name.split()[-1],
        "product_category": f"Home \u203a {name}",
        "customization_options": {key: [{"value": value} for value in values] for key, values in options.items()},
    }


ITEMS = [
    item("B000000001", "Stone Mug", Color=["Red", "x1-Navy2"], Size=["Small", "Large/Tall"]),
    item("B000000002", "Wool Scarf", "$8.00 - $1,020.00"),
    item("B000000003", "Paper Lantern", ""),
]


def write_shop(folder, items=ITEMS):
    notes = {one["asin"]: {"attributes": ["hand made"]} for one in items}
    notes[items[0]["asin"]] |= {"instruction": "Find me hand made mugs", "instruction_attributes": ["hand made"]}
    request = {"instruction": "i want a scarf.", "instruction_attributes": ["hand wash"], "instruction_options": []}
    write_lines(folder / "items_shuffle_3.json", [items])
    write_lines(folder / "items_ins_v2_3.json", [notes])
    write_lines(folder / "items_human_ins.json", [{"B000000002": [request]}])
    return folder


QUESTIONS = [
    {"question": "which river runs through Quillby", "golden_answers": ["the River Ash", "Ash"]},
    {"question": "Who built the old mill of Quillby?", "golden_answers": ["Zoë Marlowe"]},
]
PASSAGES = [
    {"id": "0", "contents": '"Quillby"\nQuillby lies on the River Ash.'},
    {"id": "1", "contents": '"Old Mill"\nZoë Marlowe built mills.'},
    {"id": "2", "contents": '"Slate"\nA grey rock.'},
]


def write_quiz(folder):
    files = {"questions": QUESTIONS, "corpus": PASSAGES}
    return {name: str(write_lines(folder / f"{name}.jsonl", records)) for name, records in files.items()}


def own_arguments(env_id, folder):
    if env_id == ALFWORLD:
        write_kitchen(folder)
        write_kitchen(folder, "b", hot=True)
        return {"data_dir": str(folder)}
    if env_id == WEBSHOP:
        return {"data_dir": str(write_shop(folder)), "split": "all", "scoring": "fixed"}
    return write_quiz(folder) if env_id == SEARCHQA else real_arguments(TEXTWORLD)
