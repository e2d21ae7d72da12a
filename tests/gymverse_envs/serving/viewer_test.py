"""The run viewer, in Chromium."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from transformers import TrainerCallback

from gymverse_envs import Step, evaluate, read_episodes
from tests.envrl_trl.conftest import build, tiny  # noqa: F401
from tests.gymverse_envs.serving.conftest import NARROW, bad_gateway, press
from tests.gymverse_envs.serving.made_runs import played, write, write_rollout, write_run
from tests.servers import gymverse

ROWS = "#rows tbody tr"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with gymverse("view", write_run(tmp_path_factory.mktemp("runs") / "first")) as url:
        yield url


def chart(page, title):
    return page.get_by_role("group", name=title)


def expect_range(page, text):
    expect(page.locator("#range")).to_have_text(text)


def test_the_first_screen_says_whether_the_run_learnt(page, url):
    page.goto(url)
    expect(page.locator("#totals")).to_have_text("After RL, rollout 4: 55.0% won · 280 episodes in all")
    expect(page.locator(".results .figure")).to_have_text(
        ["5.0%", "50.0%+45.0 points", "55.0%+5.0 points", "52.5%", "60.0%+7.5 points"]
    )
    success = chart(page, "Success by rollout")
    expect(success).to_be_in_viewport(ratio=1)
    expect(success.locator(".sign")).to_have_class(["sign before", "sign warm-start", "sign rl"])
    success.hover(position={"x": 5, "y": 50})
    expect(page.locator(".readout > *")).to_have_text(
        ["rollout 0", "Before training: 5.0% (1% to 17%)", "After warm start: 50.0% (35% to 65%)"]
    )
    level = chart(page, "Level by rollout")
    assert level.locator("circle").first.bounding_box()["y"] > level.bounding_box()["y"] + 100
    press(page, "b")
    expect(page.locator("#totals")).to_have_text("After RL, rollout 4: 20.0% won · 140 episodes in all")
    expect(page).to_have_title("first · b · GymVerse viewer")
    success.press("ArrowLeft")
    expect(page.locator(".readout > *")).to_have_text(["rollout 3", "Training: 50.0%"])
    success.press("Enter")
    expect(page.locator(ROWS)).to_contain_text(["Rollout 3"] * 20)


def test_the_list_starts_at_the_newest_and_pages_to_its_ends(page, url):
    page.goto(f"{url}#tab=episodes")
    expect(page.locator(ROWS)).to_contain_text(["After RL, rollout 4"] * 40 + ["Rollout 4"] * 10)
    page.locator(ROWS).last.scroll_into_view_if_needed()
    press(page, "Older")
    expect_range(page, "51 to 100 of 280")
    expect(page.locator(ROWS).first).to_be_in_viewport()
    page.get_by_label("Stage").select_option("training")
    for shown in ("1 to 50", "51 to 100"):
        expect_range(page, f"{shown} of 160")
        press(page, "Older")
    expect_range(page, "101 to 150 of 160")
    page.get_by_role("button", name="Older").dblclick()
    expect_range(page, "151 to 160 of 160")
    press(page, "Newer")
    expect_range(page, "101 to 150 of 160")
    press(page, "Newest")
    expect_range(page, "1 to 50 of 160")


def test_a_view_lives_in_its_address(page, url):
    def expect_the_view():
        expect(page.locator(".seen pre").first).to_have_text("Room a215.")
        expect(page.locator(".chosen td")).to_have_text(["a", "Rollout 2", "16", "Lost", "0", "1", "1", "7", "215"])
        for label, value in {"Environment": "a", "Outcome": "lost", "Rollout": "2", "Search": "ROOM a21"}.items():
            expect(page.get_by_label(label, exact=True)).to_have_value(value)

    page.goto(url)
    page.get_by_role("link", name="Episodes").click()
    page.get_by_label("Environment").select_option("a")
    page.get_by_label("Outcome").select_option("lost")
    page.get_by_label("Rollout", exact=True).fill("2")
    page.get_by_label("Search").fill("ROOM a21")
    page.wait_for_url(re.compile("search="))
    expect_range(page, "1 to 8 of 8")
    page.get_by_role("cell", name="215", exact=True).click()
    expect_the_view()
    page.reload()
    expect_the_view()
    page.get_by_label("Outcome").select_option("error")
    expect(page.locator("#rows")).to_have_text("No episode matches.")
    page.go_back()
    expect_the_view()


def test_a_failure_leaves_no_wrong_content_and_is_tried_again(page, url):
    page.goto(f"{url}#tab=episodes")
    page.locator(ROWS).first.click()
    expect(page.locator(".seen pre").first).to_have_text("Room b19.")
    page.route("**/api/episode?*", bad_gateway)
    page.locator(ROWS).nth(1).click()
    expect(page.locator("#transcript")).to_have_text(re.compile("^The server.* status 502. Trying again…$"))
    page.unroute("**/api/episode?*")
    expect(page.locator(".seen pre").first).to_have_text("Room b18.")
    page.route("**/api/**", lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(page.locator(ROWS)).to_have_count(50)
    page.get_by_label("Environment").select_option("a")
    expect(page.locator("#rows")).to_have_text("The server does not answer. Trying again…")
    expect(page.locator("#totals")).to_be_empty()
    page.unroute("**/api/**")
    expect_range(page, "1 to 50 of 140")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_in_a_narrow_window_an_episode_covers_the_list(page, url):
    page.set_viewport_size(NARROW)
    page.goto(url)
    expect(chart(page, "Success by rollout")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Episodes").click()
    row = page.locator(ROWS).nth(30).get_by_role("button")
    row.click()
    expect(page.locator(".seen pre").first).to_be_in_viewport()
    expect(page.get_by_role("button", name="Close")).to_be_focused()
    page.keyboard.press("Enter")
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()


def test_runs_lie_side_by_side_with_exact_numbers(page, tmp_path):
    first, second = write_run(tmp_path / "first/run"), tmp_path / "second/run"
    step = Step(observation="Room.", response="go", action="go", valid=True, reward=0.0004)
    steps = [replace(step, advantage=value) for value in (float("nan"), 0.0004, -1.25)]
    odd = replace(played((0, 0))[0], seed=2**53 + 1, steps=steps, score=0.75, task_index=12, task_type="heat", group=0)
    write_rollout(second, 1, (5, 0))
    write(second / "episodes/rollout-000001.jsonl", [replace(odd, rollout=1)])
    with gymverse("view", first, second) as url:
        page.goto(url)
        expect(page.locator(".results h2")).to_have_text(["first/run", "second/run"])
        expect(page.locator(".by-env td")).to_have_text(["a", "90.0%", "0.0%", "b", "20.0%", ""])
        chart(page, "Success by rollout").focus()
        for _ in range(3):
            page.keyboard.press("ArrowLeft")
        expect(page.locator(".readout > *")).to_have_text(["rollout 1", "first/run: 52.5%", "second/run: 12.5%"])
        page.get_by_role("link", name="Episodes").click()
        page.get_by_label("Run").select_option("second/run")
        page.locator(ROWS, has_text="9007199254740993").click()
        facts = "Rollout 2, no. 1 · seed 9007199254740993 · level 1 · task 12 · heat · group 0 · score 0.75"
        expect(page.locator("#heading p")).to_have_text(facts)
        expect(page.locator(".reply .badge", has_text="Advantage")).to_have_text(
            ["Advantage NaN", "Advantage 0.0004", "Advantage -1.25"]
        )


def test_an_evaluation_of_a_mixture_has_a_bar_for_each_environment(page, tmp_path):
    report = evaluate("GymVerse/Logic-v0", "random", out=tmp_path)
    with gymverse("view", tmp_path) as url:
        page.goto(url)
        expect(page.locator(".rate")).to_have_text([f"{score.success_rate:.1%}" for score in report.scores.values()])
        expect(page.locator("figure")).to_have_count(0)


def test_it_follows_a_trainer_that_writes_resumes_and_overwrites(page, build, tmp_path):  # noqa: F811
    class Looking(TrainerCallback):
        def on_save(self, args, state, control, **_):
            expect(page.locator(ROWS).first).to_contain_text(re.compile(f"ollout {state.global_step}"))

    def expect_the_curve(rollouts):
        page.get_by_role("link", name="Overview").click()
        expect(chart(page, "Success by rollout").locator("circle")).to_have_count(rollouts)
        page.go_back()

    options = {"episodes_per_rollout": 32, "save_strategy": "steps", "save_steps": 1, "logging_steps": 1}
    (folder := tmp_path / "run").mkdir()
    with gymverse("view", folder) as url:
        page.goto(f"{url}#tab=episodes")
        expect(page.locator("#rows")).to_have_text("No episode matches.")
        build(callbacks=[Looking()], **options).train()
        expect(page.locator("#totals")).to_contain_text("Rollout 2")
        page.get_by_label("Stage").select_option("training")
        expect_range(page, "1 to 50 of 64")
        press(page, "Older")
        expect_range(page, "51 to 64 of 64")
        (row := page.locator(ROWS).nth(3).get_by_role("button")).click()
        expect(page.locator(".seen pre").first).to_have_text(opening := read_episodes(folder)[10].steps[0].observation)
        rows = page.locator(ROWS).all_text_contents()

        build(num_rollouts=3, **options).train(resume_from_checkpoint=True)
        expect_range(page, "83 to 96 of 96")
        assert page.locator(ROWS).all_text_contents() == rows
        expect(row).to_be_focused()
        expect(page.locator(ROWS).nth(3)).to_have_class("chosen")
        expect(page.locator(".seen pre").first).to_have_text(opening)
        expect_the_curve(3)

        build(num_rollouts=1, seed=5, overwrite_output_dir=True, **options).train()
        expect_range(page, "1 to 32 of 32")
        expect(page.locator("#moved")).to_contain_text("no longer in the run")
        expect(page.locator("#transcript")).to_have_text(re.compile("^That episode is not in the run"))
        expect(page.locator(f"{ROWS} td:last-child")).to_have_text(
            [str(one.seed) for one in read_episodes(folder)][::-1]
        )
        expect_the_curve(1)
