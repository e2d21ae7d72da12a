"""What the sandbox adds to a step, and what a large pack takes to start: python perf/sandboxed_pack.py [ENVIRONMENTS]

The pack holds copies of one environment under different names. The ratio is of a step in the sandbox to one outside.
"""

import inspect
import json
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from generated_envs.algo import hidden_sort
from gymverse_envs import TaskEnv
from gymverse_envs.rollout.pools import load_entries

LIVE, ROUNDS = 128, 20


def write_pack(folder: Path, size: int) -> None:
    (package := folder / "copies_envs").joinpath("algo").mkdir(parents=True)
    names = [f"Copy{number}" for number in range(size)]
    for name in names:
        (package / "algo" / f"{name.lower()}.py").write_text(inspect.getsource(hidden_sort).replace("HiddenSort", name))
    listed = [{"name": name, "domain": "algo", "split": "train"} for name in names]
    (package / "pack.json").write_text(json.dumps({"format": 1, "namespace": "Copies", "environments": listed}))


def step_milliseconds(envs: Sequence[Any]) -> float:
    """All the episodes are live, and take their steps in turn."""
    items = [
        env.reset(seed=seed, options={"complexity": 10})[0].partition("Items: ")[2] for seed, env in enumerate(envs)
    ]
    actions = [f"compare {' '.join(listed.split()[:2])}" for listed in items]
    began = time.perf_counter()
    for _ in range(ROUNDS):
        for env, action in zip(envs, actions, strict=True):
            assert env.step(action)[4]["valid"]
    return 1000 * (time.perf_counter() - began) / ROUNDS / len(envs)


def main(size: str = "1000") -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_pack(Path(folder), int(size))
        began = time.perf_counter()
        (pools,) = load_entries(f"{folder}/copies_envs")
        seconds = time.perf_counter() - began
        inside = step_milliseconds([pools[index % len(pools)].borrow() for index in range(LIVE)])
        memory = sum(one.memory_info().rss for one in (psutil.Process(), *psutil.Process().children(recursive=True)))
    outside = step_milliseconds([TaskEnv(hidden_sort.HiddenSort) for _ in range(LIVE)])
    print(f"{len(pools):,} environments start in {seconds:.1f} s, and all processes take {memory / 1e6:.0f} MB.")
    print(f"With {LIVE} episodes live, a step takes {inside:.3f} ms in the sandbox and {outside:.3f} ms outside.")
    print(f"Ratio: {inside / outside:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
