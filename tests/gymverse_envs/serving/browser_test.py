"""The playground and the viewer, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from gymverse_envs import Episode, Step, evaluate
from gymverse_envs.rollout.episodes import as_lines
from tests.programs import needs
from tests.servers import gymverse
from tests.toy_envs import Endless

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b>'
GAME = "GymVerse/Mastermind-v0"

expect.set_options(timeout=20_000)


class Echo(Endless):
    """<b>Says</b> it back."""

    def step(self, action):
        return action, 0.0, False, False, {}


@pytest.fixture(scope="module")
def browser():
    needs("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])


@pytest.fixture
def page(browser):
    page, errors, hosts = browser.new_page(), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: hosts.add(request.url.split("/")[2].partition(":")[0]))
    yield page
    assert (errors, hosts) == ([], {"127.0.0.1"})
    assert page.locator("body :is(img, script, b)").count() == 0
    page.close()


def send(page, action):
    page.get_by_label("Your command").fill(action)
    page.keyboard.press("Enter")


def test_a_person_finds_a_game_and_wins_it(page, served):
    (episode,) = evaluate(GAME, episodes=1, complexity=4).episodes
    page.goto(served)
    expect(page.locator(".entry")).to_have_count(70)
    page.get_by_label("Find an environment").fill("masterm")
    page.get_by_label("Seed").fill(str(episode.seed))
    page.get_by_role("button", name="Mastermind").click()
    page.get_by_label("Level").select_option("4")
    for step in episode.steps:
        expect(page.locator(".seen pre").last).to_have_text(step.observation)
        send(page, step.action)
    expect(page.locator(".badge.won")).to_be_visible()
    expect(page.get_by_role("button", name="Send")).to_be_disabled()
    expect(page.get_by_role("button", name="Watch the solver")).to_be_disabled()


def test_the_solver_plays_and_markup_stays_text_behind_a_token(page):
    with gymverse("serve", GAME, f"{__name__}:Echo", "--solver", "--token", "word") as url:
        page.goto(url)
        page.get_by_label("Token").fill("word")
        page.keyboard.press("Enter")
        expect(page.locator(".seen")).to_have_count(1)
        page.get_by_role("button", name="Watch the solver").click()
        expect(page.locator(".badge.won")).to_be_visible()
        page.get_by_role("button", name="Echo").click()
        expect(page.locator("#summary")).to_have_text(Echo.__doc__)
        send(page, MARKUP)
        expect(page.locator("pre")).to_have_text(["Say yes.", MARKUP, MARKUP])


def test_the_viewer_filters_shows_steps_and_follows_a_run(page, tmp_path):
    def log(rollout, *episodes):
        (tmp_path / f"episodes/rollout-{rollout}.jsonl").write_text(as_lines(episodes))

    step = Step(observation=MARKUP, response=MARKUP, action=MARKUP, valid=False, reward=0.5, advantage=-1.25)
    (tmp_path / "episodes").mkdir()
    (tmp_path / "metrics.json").write_text('{"format": 1, "history": [{"step": 1, "dynamics/sp_loss": 2.5}]}')
    odd = Episode(env_id=MARKUP, seed=1, complexity=2, steps=[step], final_observation=MARKUP, rollout=0, agent=MARKUP)
    log(0, odd, *(Episode(env_id=GAME, seed=seed, success=seed < 20, rollout=0) for seed in range(79)))
    with gymverse("view", tmp_path) as url:
        page.goto(url)
        expect(page.locator("#totals")).to_have_text("80 episodes · 25.0% won")
        expect(page.locator("figcaption")).to_contain_text(["Success", "Level", "Loss of the dynamics heads"])
        page.get_by_role("button", name="Older").click()
        expect(page.locator("#range")).to_have_text("51 to 80 of 80")
        page.get_by_label("Outcome").select_option("lost")
        expect(page.locator("#range")).to_have_text("1 to 50 of 60")
        page.get_by_label("Environment").select_option(MARKUP)
        expect(page.locator("#rows tr")).to_have_count(1)
        page.locator("#rows tr").click()
        expect(page.locator("pre, code")).to_have_text([MARKUP] * 4)
        expect(page.locator(".reply .badge")).to_have_text(["Reward 0.5", "Advantage -1.25", "Invalid"])
        log(1, odd)
        expect(page.locator("#rows tr")).to_have_count(2)
