"""The playground, in Chromium."""

import re

import gymnasium as gym
import pytest
from playwright.sync_api import expect

from gymverse_envs import evaluate
from tests.gymverse_envs.serving.conftest import NARROW, bad_gateway, press, send
from tests.servers import gymverse

GAME, BOXES = "GymVerse/Mastermind-v0", "GymVerse/Sokoban-v0"
STEPS = "**/v1/episodes/*/step"


@pytest.fixture(scope="module")
def url():
    with gymverse("serve", "--solver") as url:
        yield url


def open_boxes(page, url, level=5, seed=42):
    page.goto(f"{url}/#{BOXES}?level={level}&seed={seed}")
    expect_turn(page, 0)


def expect_turn(page, turn):
    expect(page.locator("#status")).to_contain_text(f"turn {turn} of")


def expect_game(page, moves, level=5, seed=42):
    """The page shows what the environment itself answers to those moves."""
    env = gym.make(BOXES, complexity=level)
    answers = [env.reset(seed=seed)[0], *(env.step(move)[0] for move in moves)]
    expect(page.locator(".seen pre")).to_have_text(answers)
    expect(page.locator(".reply > pre")).to_have_text(moves)
    expect(page.locator("#status")).to_contain_text(f"Seed {seed} · level {level} · turn {len(moves)} of")


def play(page, *moves):
    for move in moves:
        count = page.locator(".reply").count()
        send(page, move)
        expect(page.locator(".reply")).to_have_count(count + 1)


def test_a_person_finds_a_game_and_wins_it(page, url):
    (episode,) = evaluate(GAME, episodes=1, complexity=4).episodes
    page.goto(url)
    expect_turn(page, 0)
    expect(page.locator(".entry")).to_have_count(70)
    for words, found in [("lights out", "LightsOut"), ("games", "Sokoban"), ("logic sudoku", "Sudoku")]:
        page.get_by_label("Find an environment").fill(words)
        expect(page.get_by_role("button", name=found, exact=True)).to_be_visible()
    page.get_by_label("Find an environment").fill("game sudoku zebra")
    expect(page.locator("#envs")).to_have_text("No environment matches.")
    page.get_by_label("Find an environment").fill("masterm")
    press(page, "Mastermind")
    expect(page).to_have_title(re.compile("^Mastermind"))
    page.get_by_label("Seed").fill(str(episode.seed))
    page.get_by_label("Level").focus()
    for _ in range(4):
        page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Level")).to_be_focused()
    press(page, "Start")
    for step in episode.steps:
        expect(page.locator(".seen pre").last).to_have_text(step.observation)
        send(page, step.action)
    expect(page.locator("#outcome")).to_have_text("Won")
    expect(page.get_by_label("The episode is over")).to_be_focused()
    press(page, "Play again")
    expect(page.locator(".seen pre")).to_have_text([episode.steps[0].observation])


def test_the_address_holds_the_puzzle_and_the_moves(page, url):
    seed, moves = 2**63 - 1, ["options", "what & why? #1 100%"]
    open_boxes(page, url, seed=seed)
    play(page, *moves)
    page.reload()
    expect_game(page, moves, seed=seed)
    press(page, "Sokoban")
    page.get_by_role("link", name="OpenAPI").click()
    page.wait_for_url("**/openapi.json")
    page.go_back()
    expect_game(page, moves, seed=seed)
    page.goto(f"{url}/#{GAME}")
    expect(page.locator("#name")).to_have_text("Mastermind")
    page.go_back()
    expect_game(page, moves, seed=seed)


def test_a_mistyped_link_is_named_and_opens_nothing_else(page, url):
    page.goto(f"{url}/#GymVerse/Sokobam-v0")
    expect(page.get_by_role("alert")).to_contain_text(f"Did you mean {BOXES}?")
    expect(page.locator(".message")).to_have_count(0)
    open_boxes(page, url)
    expect(page.get_by_role("alert")).to_be_hidden()
    page.goto(f"{url}/#{GAME}?level=eleven")
    expect(page.get_by_role("alert")).to_contain_text("must be a whole number")
    expect_game(page, [])
    assert page.url.endswith(f"#{BOXES}?level=5&seed=42")


def test_it_catches_up_after_a_lost_answer_a_lost_request_and_a_lost_episode(page, url):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    open_boxes(page, url)
    for move, fault, message in [("options", lose_the_answer, "does not answer"), ("never", bad_gateway, "status 502")]:
        page.route(STEPS, fault, times=1)
        send(page, move)
        expect(page.get_by_role("alert")).to_contain_text(message)
    with page.expect_request(STEPS) as request:
        send(page, "second")
    expect_game(page, ["options", "second"])
    expect(page.get_by_role("alert")).to_be_hidden()
    assert page.request.delete(request.value.url.removesuffix("/step")).ok
    send(page, "third")
    expect_game(page, ["options", "second", "third"])


def test_slips_of_the_hand_spend_no_turn(page, url):
    open_boxes(page, url)
    send(page, " ")
    chip = page.get_by_role("button", name="options")
    chip.hover()
    for count in (1, 2):  # the second half of a double click, after the answer to the first
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect_turn(page, 1)
    expect(chip).to_be_focused()
    play(page, "last")
    expect_game(page, ["options", "last"])


def test_an_episode_is_let_go_only_when_its_page_cannot_come_back(page, url):
    methods = []
    open_boxes(page, url)
    page.on("request", lambda request: methods.append(request.method))
    hide = "persisted => dispatchEvent(new PageTransitionEvent('pagehide', { persisted }))"
    page.evaluate(hide, True)
    play(page, "options")
    with page.expect_request(lambda request: request.method == "DELETE"):
        page.evaluate(hide, False)
    assert methods.count("DELETE") == 1


def test_the_solver_can_be_stopped_and_leaves_the_game_and_the_scroll_alone(page, url):
    page.clock.install(time=0)
    open_boxes(page, url)
    page.clock.pause_at(3600)
    play(page, "options")
    press(page, "Watch the solver")
    press(page, "Stop")
    page.clock.run_for(5000)
    expect_turn(page, 0)
    press(page, "Go on")
    page.clock.run_for(2000)
    expect_turn(page, 3)
    page.locator("#transcript").evaluate("node => node.scrollTop = 0")
    page.clock.run_for(60_000)
    expect(page.locator(".badge.won")).to_have_count(1)
    assert page.locator("#transcript").evaluate("node => node.scrollTop") == 0
    expect(page.get_by_role("button", name="Back to your game")).to_be_focused()
    page.reload()
    press(page, "Back to your game")
    expect_game(page, ["options"])


@pytest.mark.parametrize("level", [7, 10])
def test_a_narrow_window_shows_the_board_and_a_refusal(page, url, level):
    page.set_viewport_size(NARROW)
    open_boxes(page, url, level)
    play(page, "options")
    expect(page.locator(".grid").last).to_be_in_viewport(ratio=1)
    press(page, "Settings")
    page.get_by_label("Seed").fill("-1")
    press(page, "Watch the solver")
    expect(page.get_by_role("alert")).to_contain_text("seed must be from 0")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect_game(page, ["options"], level)
    page.get_by_label("Seed").fill("3")
    press(page, "Environments")
    press(page, "Mastermind")
    expect(page.locator("#name")).to_have_text("Mastermind")
    expect(page.get_by_label("Your command")).to_be_in_viewport(ratio=1)


def test_a_tool_can_be_called(page, url):
    open_boxes(page, url)
    page.get_by_label("Call a tool").select_option(label="options")
    press(page, "Send")
    expect(page.locator(".call code, .parsed code")).to_have_text(["options", "options"])
