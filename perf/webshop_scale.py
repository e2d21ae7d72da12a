"""WebShop's steps beside a bare bm25s query, and its costs on catalogues 1, 10 and 100 times as large.

python perf/webshop_scale.py DATA_DIR

DATA_DIR holds the 1,000-product files. A larger catalogue repeats them under new ASINs, each with two words of its own,
so that the vocabulary grows too.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import bm25s
import gymnasium as gym
import Stemmer

import gymverse_envs  # noqa: F401

FULL_CATALOGUE = 1_181_436
EPISODES = 300


def make(folder: Path) -> Any:
    return gym.make("GymVerse/WebShop-v0", data_dir=folder, split="all").unwrapped


def play(env: Any) -> tuple[dict[str, float], list[str]]:
    """The mean CPU seconds of each kind of step, and the queries. Each search is for the whole instruction."""
    spent, queries = defaultdict(list), []
    for seed in range(EPISODES):
        queries.append(env.reset(seed=seed)[0].split(" [SEP] ")[2])
        for action in (f"search[{queries[-1]}]", "click[next >]", "click[< prev]", None, None, "click[buy now]"):
            action = action or env._play.admissible_actions()[-1]
            began = time.process_time()
            over = env.step(action)[2]
            kind = "buy" if over else "search" if action.startswith("search") else "click"
            spent[kind].append(time.process_time() - began)
            if over:
                break
    return {kind: fmean(times) for kind, times in spent.items()}, queries


def compare_steps(folder: Path) -> None:
    env, stemmer, bare = make(folder), Stemmer.Stemmer("porter"), bm25s.BM25(k1=0.9, b=0.4)
    texts = [product.searched_text for product in env._split.shop.products(range(1000))]
    bare.index(bm25s.tokenize(texts, stemmer=stemmer, show_progress=False), show_progress=False)
    spent, queries = play(env)
    began = time.process_time()
    for query in queries:
        bare.retrieve(bm25s.tokenize(query, stemmer=stemmer, show_progress=False), k=50, show_progress=False)
    unit = (time.process_time() - began) / len(queries)
    print(f"a bare query: {unit * 1e3:.2f} ms")
    for kind, seconds in spent.items():
        print(f"{kind}: {seconds * 1e3:.2f} ms, {seconds / unit:.2f} bare queries")


def enlarge(source: Path, folder: Path, times: int) -> None:
    items, notes = (json.loads((source / f"items_{name}_1000.json").read_bytes()) for name in ("shuffle", "ins_v2"))
    named = [(f"C{number:09}", item) for number, item in enumerate(items * times)]
    copies = [item | {"asin": asin, "name": f"{item['name']} {asin} {asin}x"} for asin, item in named]
    folder.mkdir()
    (folder / "items_shuffle.json").write_text(json.dumps(copies))
    (folder / "items_ins_v2.json").write_text(json.dumps({asin: notes[item["asin"]] for asin, item in named}))


def run_alone(folder: Path, plays: bool) -> None:
    """In a process of its own, so that the peak is this work's."""
    import gymverse_envs.benchmarks.webshop.env  # noqa: F401

    began = time.perf_counter()
    env = make(folder)
    env.reset(seed=0)
    seconds = time.perf_counter() - began
    search = play(env)[0]["search"] if plays else 0
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    print(json.dumps([seconds, int(peak.split()[1]) / 1e3, search]))


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GYMVERSE_CACHE"] = scratch
        compare_steps(source)
        rows = []
        print("products  build s  build MB  start s  play MB  search ms")
        for times in (1, 10, 100):
            enlarge(source, folder := Path(scratch, str(times)), times)
            building, playing = (
                json.loads(subprocess.check_output([sys.executable, __file__, folder, mode]))
                for mode in ("build", "play")
            )
            rows.append((1000 * times, *building[:2], *playing[:2], playing[2] * 1e3))
            print("{:8}  {:7.1f}  {:8.0f}  {:7.3f}  {:7.0f}  {:9.2f}".format(*rows[-1]))
    small, large = rows[1:]
    share = (FULL_CATALOGUE - large[0]) / (large[0] - small[0])
    full = (high + max(0, high - low) * share for low, high in zip(small, large, strict=True))
    print("{:8.0f}  {:7.1f}  {:8.0f}  {:7.3f}  {:7.0f}  {:9.2f}  (along the line through the last two)".format(*full))


if __name__ == "__main__":
    run_alone(Path(sys.argv[1]), sys.argv[2] == "play") if len(sys.argv) > 2 else main(Path(sys.argv[1]))
