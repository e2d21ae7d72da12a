import json
import re
import subprocess
import sys

import gymnasium as gym
import pytest

from gymverse_envs import UsageError, evaluate
from gymverse_envs.benchmarks.webshop import products
from gymverse_envs.benchmarks.webshop.scoring import Scorer
from tests.benchmark_data import ITEMS, WEBSHOP, item, play, read_lines, real, write_lines, write_shop

MUG = ["search[stone mugs]", "click[b000000001]"]


def make(folder, **arguments):
    return gym.make(WEBSHOP, data_dir=folder, **{"split": "all", **arguments}).unwrapped


def start(env, words):
    return next(page for task in range(env.num_tasks) if words in (page := env.reset(options={"task": task})[0]))


@pytest.fixture(scope="module")
def original():
    return make(real("webshop/data"))._split


@pytest.fixture(scope="module")
def golden_nouns(original):
    nouns = json.loads(real("webshop/golden/title_nouns.json").read_text())
    return {one.title: nouns[one.asin] for one in original.shop.products(range(1000))}.get


def test_pages_and_prices(tmp_path):
    env = make(write_shop(tmp_path))
    start(env, "Find me hand made mugs with color: red, and size: large | tall, and price lower than")
    assert env.step("Search [ Paper lanterns, or wool ].")[0].endswith(
        "(Total results: 2) [SEP] Next > [SEP] B000000003 [SEP] Paper Lantern [SEP] $100.0 [SEP] "
        "B000000002 [SEP] Wool Scarf [SEP] $8.0 to $1020.0"
    )
    assert env.step("search[the]")[0].endswith("(Total results: 0) [SEP] Next >")
    assert play(env, [*MUG, "click[Description]"])[0].endswith("< Prev [SEP] All about the stone mug.")
    page = env.step('{"name": "click", "arguments": {"label": "< Prev"}}')[0]
    observation, *_, info = env.step("click[green]")
    assert (observation, info["valid"], info["action"]) == (page, False, "click[green]")


@pytest.mark.parametrize(
    ("goal", "actions", "arguments", "score", "reward"),
    [
        ("red, and size: small", [*MUG, "click[red]", "click[small]"], {}, 1, 1),
        ("red, and size: small", [*MUG, "click[red]"], {}, 3 / 4, 3 / 4),
        ("red, and size: small", [*MUG, "click[red]"], {"reward": "sparse"}, 3 / 4, 0),
        ("red, and size: small", [*MUG, "click[red]", "click[< prev]", MUG[1]], {}, 2 / 4, 2 / 4),
        ("red, and size: small", ["search[lantern]", "click[b000000003]"], {}, 0, 0),
        ("red, and size: small", ["search[lantern]", "click[b000000003]"], {"nouns": lambda _: []}, 1 / 8, 1 / 8),
        ("navy2, and size: small", [*MUG, "click[x1-navy2]", "click[small]"], {}, 3 / 4, 3 / 4),
        ("navy2, and size: small", [*MUG, "click[x1-navy2]", "click[small]"], {"scoring": "fixed"}, 1, 1),
    ],
)
def test_scores_worked_out_by_hand(tmp_path, goal, actions, arguments, score, reward):
    env = make(write_shop(tmp_path), **arguments)
    start(env, goal)
    _, paid, terminated, _, info = play(env, [*actions, "click[Buy Now]"])
    assert (info["score"], paid, terminated, info["success"]) == (score, reward, True, score == 1)


def test_nouns_may_come_from_a_spacy_model(tmp_path):
    import spacy

    tagger = spacy.blank("en")
    tagger.add_pipe("attribute_ruler").add([[{"LOWER": "lantern"}]], {"POS": "NOUN"})
    tagger.to_disk(tmp_path / "tagger")
    env = make(write_shop(tmp_path), nouns=str(tmp_path / "tagger"))
    env.reset(seed=0)
    assert play(env, ["search[lantern]", "click[b000000003]", "click[buy now]"])[1] == 1 / 8
    with pytest.raises(UsageError, match="spacy download"):
        make(tmp_path, nouns="nonsense")


def test_human_goals(tmp_path):
    env = make(write_shop(tmp_path), goals="human")
    assert (env.num_tasks, "[SEP] i want a scarf, and price" in env.reset()[0]) == (1, True)
    assert play(env, env.oracle())[4]["success"]


def test_a_file_as_windows_saves_it_is_read_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(products, "_MOST_ITEM_CHARACTERS", 1000)
    items = [*ITEMS, ITEMS[0], item("nan", "Lost"), *(item(f"C{number}", "Tin Mug") for number in range(40))]
    text = json.dumps(items, indent=1, ensure_ascii=False) + "\n\n"
    (write_shop(tmp_path) / "items_shuffle_3.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    env = make(tmp_path)
    env.reset()
    assert "Total results: 43" in env.step("search[wash]")[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("items_shuffle_3.json", json.dumps(ITEMS)[:-90], "{} is damaged after 2 products"),
        ("items_shuffle_3.json", json.dumps(ITEMS)[:-1], "{} is damaged after 3 products"),
        ("items_shuffle_3.json", "", "{} is damaged after 0 products"),
        ("items_shuffle_3.json", json.dumps([ITEMS[0], {**ITEMS[1], "name": None}]), "Product 2 of {} is damaged"),
        ("items_ins_v2_3.json", "[1]", "{} is damaged"),
        ("items_ins_v2_3.json", '{"B000000002": {"attributes": "soft"}}', "B000000002 of {} is damaged"),
        ("items_human_ins.json", '{"B000000002": [{}]}', "B000000002 of {} is damaged"),
    ],
)
def test_a_damaged_file_is_named_and_mending_it_is_enough(tmp_path, name, content, message):
    (write_shop(tmp_path) / name).write_text(content)
    with pytest.raises(UsageError, match=re.escape(message.format(tmp_path / name))):
        make(tmp_path)
    assert make(write_shop(tmp_path)).num_tasks == 4


def test_two_catalogues_need_a_choice(tmp_path):
    write_lines(write_shop(tmp_path) / "items_shuffle.json", [[]])
    with pytest.raises(UsageError, match="Choose one"):
        make(tmp_path)
    assert make(tmp_path, catalogue="items_shuffle_3.json").num_tasks == 4
    with pytest.raises(UsageError, match="too few synthetic goals"):
        make(tmp_path, catalogue="items_shuffle_3.json", split="train")


def test_processes_share_one_index_and_only_read_the_data(tmp_path, monkeypatch):
    monkeypatch.setenv("GYMVERSE_CACHE", str(tmp_path / "cache"))
    data = write_shop(tmp_path / "data")
    options = ["eval", WEBSHOP, f"--env-arg=data_dir={data}", "--env-arg=split=all"]
    runs = [subprocess.Popen([sys.executable, "-m", "gymverse_envs", *options]) for _ in range(3)]
    assert [run.wait() for run in runs] == [0] * 3
    (index,) = (path for path in tmp_path.glob("cache/built/*") if path.is_dir())
    assert len(list(data.iterdir())) == 3
    (index / "records.sqlite").write_text("broken")
    with pytest.raises(UsageError, match="Delete it"):
        make(data)


def test_goals_and_prices_are_the_originals(original):
    fields = ("asin", "instruction_text", "attributes", "goal_options", "price_upper")
    golden = [[goal[name] for name in fields] for goal in read_lines(real("webshop/golden/goals_seed0.jsonl"))]
    goals = map(original.goal, range(len(original.goals)))
    assert [[goal.product.asin, *goal[1:]] for goal in goals] == golden
    prices = {one.asin: original.shop.price(number) for number, one in enumerate(original.shop.products(range(1000)))}
    assert prices == json.loads(real("webshop/golden/prices_seed0.json").read_text())


def test_rewards_are_the_originals(original, golden_nouns):
    by_asin = {one.asin: one for one in original.shop.products(range(1000))}
    purchases = read_lines(real("webshop/golden/rewards.jsonl"))
    golden = [one["reward"] for one in purchases]

    def scores(nouns):
        score = Scorer(nouns, is_fixed=False).score
        return [
            score(original.goal(one["goal_index"]), by_asin[one["asin"]], one["price"], one["options"].values())
            for one in purchases
        ]

    assert scores(golden_nouns) == golden
    changed = [pair for pair in zip(scores("words"), golden, strict=True) if pair[0] != pair[1]]
    assert (len(golden), len(changed), sum(1 in pair for pair in changed)) == (1500, 43, 0)


def test_the_top_ten_agree_with_lucene(original):
    shared = total = 0
    for query in read_lines(real("webshop/golden/bm25_top50.jsonl")):
        theirs = {asin for asin, _ in query["hits"][:10]}
        shared += sum(one.asin in theirs for one in original.shop.products(original.shop.search(query["query"])[:10]))
        total += len(theirs)
    assert shared / total > 0.98


@pytest.mark.parametrize(("mode", "key"), [("text", "obs"), ("text_rich", "obs_rich")])
def test_the_recorded_episodes_match_given_their_ranking(original, golden_nouns, monkeypatch, mode, key):
    number_of = {one.asin.lower(): number for number, one in enumerate(original.shop.products(range(1000)))}
    env, hits = make(real("webshop/data"), observation_mode=mode, nouns=golden_nouns), []
    monkeypatch.setattr(env._split.shop, "search", lambda query: hits)
    episodes = read_lines(real("webshop/golden/episodes.jsonl"))
    assert len(episodes) == 40
    for episode in episodes:
        first, *steps = episode["steps"]
        assert env.reset(options={"task": episode["goal_index"]})[0] == first[key]
        for step in steps:
            labels = step["available"]["clickables"]
            if step["action"].startswith("search"):
                hits = [0] * 50
            if page := re.search(r"Page (\d)", step["obs"]):
                hits[10 * int(page[1]) - 10 : 10 * int(page[1])] = [number_of[asin] for asin in labels[-10:]]
            observation, reward, terminated, _, info = env.step(step["action"])
            assert (reward, terminated) == (step["reward"], step["done"])
            assert terminated or observation == step[key]
            assert list(info["admissible_actions"]) == [f"click[{label}]" for label in labels if label != "search"]


def test_the_splits_are_apart_under_any_seed(original):
    def goals(split):
        held = make(real("webshop/data"), split=split)._split
        return [held.goal(task) for task in range(len(held.goals))]

    test, train = goals("test"), goals("train")
    assert (len(test), test + train) == (500, goals("all"))
    env = make(real("webshop/data"), split="train")
    for seed in range(200):
        info = env.reset(seed=seed)[1]
        assert info["instructions"].endswith(train[info["task"]].text)
    held_out, rest = ({goal.product.asin for goal in goals(split)} for split in ("disjoint_test", "disjoint_train"))
    assert held_out
    assert rest.isdisjoint(held_out)


@pytest.mark.parametrize(("scoring", "wins"), [("original", 480), ("fixed", 500)])
def test_the_oracle_wins_what_can_be_won(scoring, wins):
    env = gym.make(WEBSHOP, data_dir=str(real("webshop/data")), split="test", scoring=scoring)
    ends = [env.reset(options={"task": task}) and play(env, env.unwrapped.oracle()) for task in range(500)]
    assert sum(info["success"] for *_, info in ends) == wins


def test_the_report_has_the_papers_columns():
    report = evaluate(WEBSHOP, env_args={"data_dir": str(real("webshop/data"))})
    assert (report.overall.successes, report.overall.episodes) == (427, 500)
    assert re.search(rf"score +success\n +{100 * report.overall.mean_reward:.1f} +85.4%", str(report))
