"""Time the quick pass on each environment alone, then on all at once: python perf/gate.py [ENV...]

The ratio is of the times alone, summed, to the time together. Load is that of the whole machine.
"""

import subprocess
import sys
import time

import psutil

from gymverse_envs import list_envs
from gymverse_envs.evaluation.report import table
from gymverse_verifiers.isolation.apart import cores


def measure(*envs: str) -> tuple[float, float]:
    began = time.perf_counter()
    psutil.cpu_percent()
    subprocess.run([sys.executable, "-m", "gymverse_envs", "verify", *envs], capture_output=True, check=True)
    return time.perf_counter() - began, psutil.cpu_percent() / 100


def main(envs: list[str]) -> None:
    alone = {env: measure(env) for env in envs}
    together = measure(*envs)
    rows = [(env, f"{seconds:.1f}", f"{load:.0%}") for env, (seconds, load) in {**alone, "together": together}.items()]
    print(table([("environment", "seconds", f"load on {cores()} cores"), *rows]))
    print(f"Ratio: {sum(seconds for seconds, _ in alone.values()) / together[0]:.2f}")


if __name__ == "__main__":
    main(sys.argv[1:] or list_envs())
