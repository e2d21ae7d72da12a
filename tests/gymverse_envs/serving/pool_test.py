"""The viewer's tab for an evolving run: what its route answers, and what Chromium shows."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.gymverse_envs.serving.browser_test import MARKUP
from tests.gymverse_envs.serving.conftest import NARROW, press
from tests.gymverse_envs.serving.made_runs import member, played, round_of, write, write_run, write_story
from tests.gymverse_envs.serving.run_index_test import column, summary, viewer  # noqa: F401
from tests.servers import gymverse

NAMES = ".lane button"
ROUNDS = ".rounds tbody tr"


def toggle(page, name):
    return page.locator(".lane").get_by_role("button", name=name, exact=True)


def expect_pool(page, names):
    expect(page.locator(NAMES)).to_have_text(names)


def test_children_follow_their_parent_whatever_the_file_says(tmp_path, viewer):  # noqa: F811
    rounds = {"aaa": 3, "a": 0, "b": 0, "aa": 1, "ab": 2, "x": 4, "y": 4, "orphan": 5}
    parents = {"aaa": "aa", "aa": "a", "ab": "a", "x": "y", "y": "x", "orphan": "gone"}
    write_story(tmp_path, [member(name, parents.get(name, ""), round=number) for name, number in rounds.items()])
    rows = viewer(tmp_path)("pool")["environments"]["rows"]
    assert column(rows, "name") == ["a", "aa", "aaa", "ab", "b", "x", "y", "orphan"]
    assert column(rows, "depth") == [0, 1, 2, 1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "has format 2, and this version reads 1. Upgrade GymVerse."),
        ('"rounds"', "", "evolve.json cannot be read."),
        ('"joined"', '"other"', "'joined'"),
        ('"success": 0.5', '"success": "high"', "success cannot be 'high'"),
        ('"fault": null', '"fault": {"format": 1}', "'steps'"),
        ('"rounds": []', '"rounds": [null]', "rounds cannot be None"),
    ],
)
def test_a_story_that_cannot_be_read_is_refused_until_it_is_mended(tmp_path, viewer, old, new, message):  # noqa: F811
    write_story(write_run(tmp_path), [member("a", history=[(1, 0.5, 1), (2, float("nan"), 1)])], unknown=1)
    ask, good = viewer(tmp_path), (path := tmp_path / "evolve.json").read_text()
    path.write_text(good.replace(old, new))
    assert message in ask("pool")["error"]["message"]
    assert ask("episodes")["total"] == 280
    path.write_text(good)
    assert column(ask("pool", env="a")["chosen"]["history"], "success") == [0.5, None]


def test_the_writers_files_are_not_taken_for_episodes(tmp_path):
    plain = summary(write_run(tmp_path))
    write_story(tmp_path, [member("a")])
    write(tmp_path / "rounds/001/episodes/rollout-000000.jsonl", played((1, 1)))
    (tmp_path / "pack").mkdir()
    for name in ("pack/requests.jsonl", "rounds/lost.jsonl", "writer.log"):
        (tmp_path / name).write_text(json.dumps({"custom_id": "001"}) + "\n")
    assert not plain["has_pool"]
    assert summary(tmp_path) == plain | {"has_pool": True}


def test_the_pool_tells_each_story_and_leads_to_the_episodes(page, tmp_path):
    child = member("b", "a", [(2, 0.25, 2), (3, 0.75, 12), (4, 1.0, 12)], kind="stepping_stone", joined=1, left=3)
    child |= {"reason": "Too hard.", "summary": "Go.", "round": 1, "certificate": "b.json", "why_left": "Mastered."}
    child |= {"calibration": {"1": 0.7, "2": 0.3}, "first_level": 2}
    rejected = [{"name": "002-Cut", "stage": "gate", "reason": "It is won\nby chance."}]
    first = round_of(1, admitted=["b"], rejected=rejected, held_out={"success": 0.2, "by_env": {"n": 0.4}})
    rounds = [first, round_of(2, retired=["b"], rejoined=["c"], problem="Out of time.")]
    start = {"rollout": 1, "held_out": {"success": None, "by_env": {}}}
    members = [member("a", history=[(4, None, 0)]), member("c"), child]
    write_story(write_run(tmp_path / "evolved"), members, rounds, start=start)
    with gymverse("view", write_run(tmp_path / "plain"), tmp_path / "evolved") as url:
        page.goto(url)
        page.get_by_role("link", name="Pool").click()
        expect(page.locator("li .lane > div")).to_have_text(
            ["aGiven", "no rate", "bStepping stone to a", "100.0%level 12 · retired", "cGiven", ""]
        )
        whole, part = (page.locator(".stay rect").nth(place).bounding_box() for place in (0, 1))
        assert (part["x"] - whole["x"], part["width"]) == pytest.approx((whole["width"] / 4, whole["width"] / 2), abs=2)
        expect(page.locator(".stay text")).to_have_text(["2", "12"])
        assert page.locator(".playing").nth(1).evaluate("path => path.getBBox().height") == pytest.approx(0.75)
        expect(page.locator(f"{ROUNDS}:nth-child(1) td")).to_have_text(
            ["Round 2at rollout 2", "", "b", "c", "", "500 written1,000 read", "Not yet", "Out of time."]
        )
        expect(page.locator(ROUNDS).last).to_have_text("Startat rollout 1no rate")
        for label, unfolded in {"002-Cut (gate)": "It is won by chance.", "20.0%": "40.0%"}.items():
            expect(page.locator(ROUNDS).get_by_text(unfolded)).to_be_hidden()
            page.locator(ROUNDS).get_by_text(label).click()
            expect(page.locator(ROUNDS).get_by_text(unfolded)).to_be_visible()

        page.locator(ROUNDS).nth(1).get_by_role("button").click()
        expect(toggle(page, "b")).to_be_focused()
        page.reload()
        stay, calibration = "Joined after rollout 1, and left after rollout 3.", "level 1: 70.0% · level 2: 30.0%"
        expect(page.locator(".story dd")).to_have_text(
            ["a", "Too hard.", "Go.", "Round 1", "b.json", calibration, "2", stay, "Mastered.", "60 episodes"]
        )
        level = page.get_by_role("group", name="Highest level by rollout").last
        assert level.locator("circle").last.bounding_box()["y"] > level.bounding_box()["y"]
        press(page, "List its episodes")
        expect(page.locator("#range")).to_have_text("1 to 50 of 140")
        expect(page.locator("#rows td:first-child")).to_have_text(["b"] * 50)
        expect(page.get_by_label("Run", exact=True)).to_have_value("evolved")


def test_it_follows_the_story_and_keeps_what_is_open(page, tmp_path):
    rounds = [round_of(1, rejected=[{"name": "Cut", "stage": "rubric", "reason": "Dull."}])]
    with gymverse("view", write_run(tmp_path)) as url:
        page.goto(url)
        expect(page.locator("#totals")).to_contain_text("280 episodes")
        expect(page.get_by_role("link", name="Pool")).to_be_hidden()
        write_story(tmp_path, [member("a")], rounds)
        page.get_by_role("link", name="Pool").click()
        toggle(page, "a").press("Enter")
        expect(page.locator(".story")).to_contain_text("is in the pool")
        page.get_by_text("Cut (rubric)").press("Enter")
        write_story(tmp_path, [member("a", left=2), member("b", "a")], [*rounds, round_of(2)])
        expect_pool(page, ["a", "b"])
        expect(page.locator(".story")).to_contain_text("left after rollout 2")
        expect(page.get_by_text("Dull.")).to_be_visible()
        expect(page.get_by_text("Cut (rubric)")).to_be_focused()
        (tmp_path / "evolve.json").write_text('{"format": 2}')
        expect(page.locator("#pool")).to_contain_text("Upgrade GymVerse")
        page.get_by_role("link", name="Episodes").click()
        expect(page.locator("#range")).to_have_text("1 to 50 of 140")


def test_what_the_writer_wrote_stays_text_in_a_narrow_window(page, tmp_path):
    text = MARKUP + "W" * 200
    fault = replace(played((0, 0))[0], error=text, final_observation=text).to_dict()
    texts = dict.fromkeys(("kind", "reason", "summary", "certificate", "why_left"), text)
    rejected, held_out = [{"name": text, "stage": text, "reason": text}], {"success": 0, "by_env": {text: 0}}
    rounds = [round_of(1, admitted=[text], rejected=rejected, problem=text, held_out=held_out)]
    write_story(tmp_path, [member(text, text, calibration={text: 1}, fault=fault, **texts)], rounds)
    page.set_viewport_size(NARROW)
    with gymverse("view", tmp_path) as url:
        page.goto(f"{url}#tab=pool")
        toggle(page, text).click()
        expect(page.locator("#pool summary")).to_have_count(3)
        for folded in page.locator("#pool summary").all():
            folded.click()
        expect(page.locator("#pool pre")).to_have_text(["Room a0.", "go", text, text, text])
        expect(page.locator(".story dd", has_text=text)).to_have_count(7)
        for edge in page.locator("#pool *").evaluate_all("all => all.map((one) => one.getBoundingClientRect().right)"):
            assert edge <= NARROW["width"]


def test_a_thousand_generations_are_paged_by_keyboard(page, tmp_path):
    members = [member(f"e{number}", f"e{number - 1}", [(4, 0.5, 1)], round=number) for number in range(1000)]
    write_story(tmp_path, members, [round_of(number, admitted=[f"e{number}"]) for number in range(1, 1000)])
    page.set_viewport_size(NARROW)
    with gymverse("view", tmp_path) as url:
        page.goto(f"{url}#tab=pool")
        page.get_by_role("button", name="Next").press("Enter")
        expect_pool(page, [f"e{number}" for number in range(50, 100)])
        for keys in ("Shift+Tab", "Shift+Tab", "Enter", "Tab", "Tab", "Enter"):  # to the rounds, and to earlier ones
            page.keyboard.press(keys)
        expect(page.locator(ROUNDS).first).to_contain_text("Round 949")
        for keys in ("Tab", "Enter"):
            page.keyboard.press(keys)
        expect(toggle(page, "e949")).to_be_focused()
        expect(toggle(page, "e949")).to_be_in_viewport()
        page.keyboard.press("Enter")
        expect(page.locator(".story")).to_have_count(0)
        expect_pool(page, [f"e{number}" for number in range(900, 950)])
