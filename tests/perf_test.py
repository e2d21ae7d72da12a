import os
import re
import subprocess
import sys

import pytest

from tests.pages import ROOT


@pytest.mark.slow
def test_the_gpu_check_passes_shrunk_and_without_a_download():
    command = [sys.executable, ROOT / "perf/gpu_check.py", "gradient", "learning", "speed", "memory", "fsdp"]
    variables = os.environ | {"HF_HUB_OFFLINE": "1", "GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(command, capture_output=True, text=True, env=variables)
    assert (done.returncode, done.stdout.split()[-2:]) == (0, ["All", "passed."]), done.stdout + done.stderr
    assert len(re.findall(r"Success: [0-3]?\d% at first, .* (?:9\d|100)% at the end", done.stdout)) == 2
    assert re.search(r"EnvRLTrainer +[\d,]+ .*\nGRPOTrainer +[\d,]+", done.stdout)


def test_the_benchmark_of_eval_plays_its_episodes_and_gives_a_ratio():
    said = subprocess.check_output([sys.executable, ROOT / "perf/eval_overhead.py", "--episodes=4"], text=True)
    assert "4 episodes, 24 requests" in said
    assert re.search(r"Ratio: \d+\.\d+", said)
