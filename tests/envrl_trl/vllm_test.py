"""Training and evaluation on a real vLLM engine: `make test-vllm`.

An engine cannot be shut down and started again in one process, so each scenario runs in its own.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.envrl_trl.tiny import save_model
from tests.servers import free_port

pytestmark = [pytest.mark.vllm, pytest.mark.slow]

SETTINGS = {
    "TORCH_COMPILE_DISABLE": "1",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "VLLM_HOST_IP": "127.0.0.1",
    "MASTER_ADDR": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
}


@pytest.fixture(autouse=True)
def model(tmp_path):
    return save_model(tmp_path / "model", hidden_size=128)  # vLLM's CPU attention needs a head size such as 64


def scenario(name, folder, launcher=(), **settings):
    command = [sys.executable, *launcher, "-m", "tests.envrl_trl.vllm_scenarios", name, folder]
    settings |= {"MASTER_PORT": str(free_port())}
    subprocess.run(command, env=os.environ | SETTINGS | settings, check=True, timeout=600)
    return json.loads(Path(folder, "result.json").read_text())


def assert_sampler_follows_trainer(result, tolerance=1e-4):
    """A gap is one rollout's mean difference between the sampler's and the trainer's log-probs."""
    assert len(result["gaps"]) == 3
    assert max(result["gaps"]) < tolerance


@pytest.mark.parametrize(("name", "tolerance"), [("full", 1e-4), ("lora", 1e-4), ("bfloat16", 0.05)])
def test_the_engine_samples_from_the_current_weights(name, tolerance, tmp_path):
    result = scenario(name, tmp_path)
    assert_sampler_follows_trainer(result, tolerance)
    assert result["prefix_caching"]
    assert result["cached_tokens"] > 0
    # Three rollouts and the last evaluation: one sync each, then one call a turn for all live episodes.
    sessions = " ".join(map(str, result["events"])).split("sync")[1:]
    assert [list(map(int, session.split())) for session in sessions[:3]] == result["live_episodes"]
    assert len(sessions) == 4
    assert result["temperatures"] == [0.8, 0.0]


def test_that_check_fails_without_the_sync(tmp_path):
    result = scenario("stale", tmp_path)
    assert result["gaps"][0] < 1e-4
    assert min(result["gaps"][1:]) > 0.1
    with pytest.raises(AssertionError):
        assert_sampler_follows_trainer(result)


def test_in_sleep_mode_the_engine_stays_awake_for_a_whole_rollout(tmp_path):
    result = scenario("sleep", tmp_path)
    assert_sampler_follows_trainer(result)
    first = ["sync", "wake weights", "wake kv_cache", *result["live_episodes"][0], "sleep"]
    assert result["events"][: len(first) + 1] == [*first, "sync"]


def test_a_resumed_run_repeats_its_replies(tmp_path):
    whole, resumed = scenario("resume", tmp_path)
    assert whole == resumed
    assert len(set(whole)) > len(whole) / 2


def test_a_pretrained_model_plays_a_conversation_and_learns(tmp_path):
    result = scenario("pretrained", tmp_path)
    assert (result["grows"], len(result["gaps"])) == (True, 2)
    assert max(result["gaps"]) < 1e-3 < min(result["norms"])


def test_the_vllm_agent_replies_as_the_hf_agent_does_and_bounds_its_context(tmp_path):
    save_model(tmp_path / "model", hidden_size=128, max_position_embeddings=2**20)
    result = scenario("agents", tmp_path)
    assert result["lengths"] == [24_576 + 6]
    assert len(result["vllm"]) >= 8
    assert result["vllm"] == result["hf"]


def test_two_processes_sample_from_a_real_server_and_finish_at_different_turns(model, tmp_path):
    port = free_port()
    options = f"""--model {model} --host 127.0.0.1 --port {port} --dtype float32 --logprobs-mode processed_logprobs
        --enforce-eager --max-model-len 512 --max-num-seqs 4 --distributed-executor-backend uni""".split()
    settings = os.environ | SETTINGS | {"VLLM_SERVER_DEV_MODE": "1", "VLLM_ENABLE_V1_MULTIPROCESSING": "1"}
    launcher = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {free_port()}".split()
    )
    with subprocess.Popen(
        [sys.executable, "-m", "vllm.entrypoints.openai.api_server", *options], env=settings
    ) as server:
        try:
            result = scenario("server", tmp_path, launcher, SERVER_PORT=str(port))
        finally:
            server.terminate()
    assert result["turns"] == [1, 3]
    assert result["replies"][0] == result["replies"][1] != result["replies"][2], "the seed decides them"
    assert result["gaps"][0] < 1e-4
