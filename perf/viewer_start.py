"""How soon the viewer shows a run of 100,000 episodes, beside `read_episodes`: python perf/viewer_start.py"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil
from flask.testing import FlaskClient

from gymverse_envs import evaluate, read_episodes
from gymverse_envs.rollout.episodes import as_lines
from gymverse_envs.serving.run_index import index_runs
from gymverse_envs.serving.viewer import make_viewer

ROLLOUTS, EPISODES = 400, 250


def megabytes() -> float:
    return float(psutil.Process().memory_info().rss) / 1e6


def seconds_for(page: FlaskClient, url: str) -> float:
    """Until the answer is complete."""
    began = time.perf_counter()
    while b'"is_complete":false' in page.get(url).data:
        pass
    return time.perf_counter() - began


def main() -> None:
    episodes = evaluate("GymVerse/ID-v0", episodes=EPISODES, complexity=5).episodes
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        size = sum(
            (folder / f"{rollout:06}.jsonl").write_text(as_lines(replace(one, rollout=rollout) for one in episodes))
            for rollout in range(ROLLOUTS)
        )
        before, began, answered = megabytes(), time.perf_counter(), []
        page, run = make_viewer(index_runs([folder]), None).test_client(), {"is_read": False}
        while not run["is_read"]:
            (run,) = page.get("/api/runs").get_json()
            page.get("/api/episodes")
            answered.append(time.perf_counter() - began)
        held = megabytes() - before
        overview, listing = seconds_for(page, "/api/runs"), seconds_for(page, "/api/episodes?outcome=won")
        rare, common = (seconds_for(page, f"/api/episodes?search={word}") for word in ("absent", "the"))
        before, began = megabytes(), time.perf_counter()
        loaded = read_episodes(folder)
        seconds, whole = time.perf_counter() - began, megabytes() - before
    print(f"{run['episodes']:,} episodes in {size / 1e6:.0f} MB: the first page after {answered[0]:.1f} s")
    print(f"all of them after {answered[-1]:.1f} s, in {held:.0f} MB")
    print(f"a refresh takes {overview:.2f} s for the overview, and {listing:.2f} s for a filtered list")
    print(
        f"a search takes {rare:.1f} s for a word that no episode has, and {common:.1f} s for one that nearly all have"
    )
    print(f"loading {len(loaded):,} takes {seconds:.1f} s and {whole:.0f} MB")
    print(f"ratios: {answered[-1] / seconds:.2f} of the time, {held / whole:.2f} of the memory")


if __name__ == "__main__":
    main()
