import threading

import pytest

from gymverse_envs import UsageError, evaluate
from gymverse_envs.agents.endpoint import Endpoint
from tests.servers import SMALL_MODEL
from tests.toy_envs import Plain


def play(endpoint, **options):
    return evaluate(Plain, "openai:m", base_url=endpoint.url, **options)


def test_rate_limits_and_server_errors_are_retried(endpoint):
    endpoint.script = [429, 500, 503]
    (episode,) = play(endpoint, episodes=1, temperature=0.3, max_tokens=9).episodes
    assert (episode.success, episode.steps[0].prompt_tokens, episode.steps[0].completion_tokens) == (True, 11, 3)
    assert [(request["temperature"], request["max_tokens"]) for request in endpoint.requests] == [(0.3, 9)] * 4


def test_a_failing_endpoint_is_an_error_not_a_defeat_and_a_second_run_mends_it(endpoint, tmp_path):
    endpoint.script = [500] * 5
    score = play(endpoint, episodes=3, concurrency=1, out=tmp_path).overall
    assert (score.errors, score.episodes, score.success_rate) == (1, 2, None)
    stored = "".join(path.read_text() for path in tmp_path.iterdir())
    assert "The endpoint failed" in stored
    assert "secret" not in stored
    assert play(endpoint, episodes=3, out=tmp_path).overall.successes == 3
    assert len(endpoint.requests) == 5 + 2 + 1


@pytest.mark.parametrize(("status", "message"), [(401, "OPENAI_API_KEY"), (404, "model's name")])
def test_a_wrong_key_or_model_stops_the_run_at_once(endpoint, status, message):
    endpoint.script = [status]
    with pytest.raises(UsageError, match=message):
        play(endpoint, episodes=50, concurrency=1)
    assert len(endpoint.requests) == 1


def test_episodes_run_at_once(endpoint):
    endpoint.before_answer = threading.Barrier(4, timeout=30).wait
    assert play(endpoint, episodes=8, concurrency=4).overall.successes == 8


@pytest.mark.slow
def test_a_real_server(real_server):
    sizes = {"episodes": 2, "max_turns": 2, "max_tokens": 6}
    report = evaluate("GymVerse/Logic-v0", f"openai:{SMALL_MODEL}", base_url=real_server, temperature=0, **sizes)
    assert report.overall.errors == 0, report.notes
    for episode in report.episodes:
        first, second = episode.steps
        assert first.response
        assert 0 < first.completion_tokens <= 6
        assert 100 < first.prompt_tokens < second.prompt_tokens


@pytest.mark.parametrize(
    ("url", "name"),
    [("https://mine.openai.azure.com/openai/v1", "max_completion_tokens"), ("http://127.0.0.1/v1", "max_tokens")],
)
def test_the_token_limit_goes_by_the_name_that_the_service_takes(url, name):
    assert Endpoint(url).token_limit == name


def test_a_proxy_that_refuses_max_tokens_gets_the_other_name(endpoint):
    endpoint.refused = "max_tokens"
    assert play(endpoint, episodes=2, max_tokens=9, concurrency=1).overall.success_rate == 1
    assert [request.get("max_completion_tokens") for request in endpoint.requests] == [None, 9, 9]
