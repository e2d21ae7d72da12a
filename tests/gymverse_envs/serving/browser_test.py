"""What the playground and the viewer share, in Chromium: the token, and how a conversation is shown."""

from playwright.sync_api import expect

from gymverse_envs import Episode, Step
from gymverse_envs.rollout.episodes import as_lines
from gymverse_envs.rollout.replies import Call, Reply
from tests.gymverse_envs.serving.conftest import NARROW, send
from tests.servers import gymverse
from tests.toy_envs import Endless

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b>'


class Echo(Endless):
    """<b>Says</b> it back."""

    def step(self, action):
        return action, 0.0, False, False, {}


def sign_in(page, url):
    page.goto(url)
    for question, token in (("needs its token", "other"), ("That token is wrong", "word")):
        expect(page.get_by_role("dialog")).to_contain_text(question)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")


def test_the_playground_shows_thoughts_calls_and_markup_behind_a_token(page):
    with gymverse("serve", f"{__name__}:Echo", "--token", "word") as url:
        sign_in(page, url)
        expect(page.locator("#summary")).to_have_text(Echo.__doc__)
        expect(page.get_by_role("button", name="Watch the solver")).to_be_disabled()
        send(page, MARKUP)
        expect(page.locator("pre")).to_have_text(["Say yes.", MARKUP, MARKUP])
        send(page, f"<think>{MARKUP}</think>{Call('say', {'word': MARKUP}).as_json()}")
        expect(page.locator(".thought pre, .call code, .call dt, .call dd")).to_have_text(
            [MARKUP, "say", "word", MARKUP]
        )
        expect(page.locator(".seen .caption").last).to_have_text("Tool result")


def test_the_viewer_shows_thoughts_calls_and_markup_behind_a_token(page, tmp_path):
    board = "\n".join(" ".join("#" * 40) for _ in range(3))
    replies = [
        Reply(MARKUP, (Call("look", {"at": [1, 2]}), Call("wait", {})), thought=MARKUP).text,
        'begun in the prompt</think><tool_call>\n{"name": "go", "arguments": "{\\"to\\": \\"b\\"}"}\n</tool_call>',
        "<tool_call><function=put><parameter=on>\nshelf\n</parameter></function></tool_call><think>never closed",
        '{"name": "cut off", "argu',
    ]
    steps = [Step(observation=MARKUP, response=reply, action=MARKUP, valid=False, reward=0.5) for reply in replies]
    episode = Episode(env_id=MARKUP, seed=1, steps=steps, final_observation=f"{'Long words. ' * 20}\n{board}")
    episode.agent = episode.error = episode.unplayed_response = MARKUP
    (tmp_path / "odd.jsonl").write_text(as_lines([episode]))
    page.set_viewport_size(NARROW)
    with gymverse("view", tmp_path / "odd.jsonl", "--token", "word") as url:
        sign_in(page, f"{url}#tab=episodes")
        page.get_by_role("button", name=MARKUP).click()
        expect(page.locator(".thought pre")).to_have_text([MARKUP, "begun in the prompt", "never closed"])
        expect(page.locator(".call code")).to_have_text(["look", "wait", "go", "put"])
        expect(page.locator(".call dd")).to_have_text(["[1,2]", "b", "shelf"])
        expect(page.locator(".reply > pre")).to_have_text([MARKUP, replies[3], MARKUP])
        assert page.locator(".written pre").all_text_contents() == replies[:3]
        captions = ["Observation", *["Tool result"] * 3, "Observation", "Error"]
        expect(page.locator(".seen .caption")).to_have_text(captions)
        grid = page.locator(".grid")
        assert grid.text_content() == board
        assert grid.evaluate("node => node.scrollWidth > node.clientWidth && node.clientHeight < 4 * 17")
