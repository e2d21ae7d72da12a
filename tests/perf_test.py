import subprocess
import sys

from tests.pages import ROOT


def test_the_gpu_check_runs_on_torch_alone():
    others = ("transformers", "trl", "accelerate", "gymnasium", "gymverse_envs")
    code = (
        f"import sys, runpy; sys.modules.update(dict.fromkeys({others})); runpy.run_path(sys.argv[1], None, '__main__')"
    )
    assert b"beyond rounding" in subprocess.check_output([sys.executable, "-c", code, ROOT / "perf/gpu_check.py"])
