"""Write the gallery from the environments: python docs/gallery/build.py [pages | map | difficulty]..."""

import json
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import gymnasium as gym

from gymverse_envs import Episode, Report, evaluate, list_envs
from gymverse_envs.cli.main import main as gymverse
from gymverse_envs.core.packs import DOMAINS, installed
from gymverse_verifiers.measures.difficulty import curves_of
from gymverse_verifiers.measures.plots import plot_difficulty

FOLDER = Path(__file__).parent
SPLIT_TITLES = {"train": "Training", "test": "Held out"}
SHOWN_TURNS = 5
COUNTED_EPISODES = 5
CURVE_LEVELS = (1, 4, 7, 10, 20)


def page(domain: str) -> str:
    parts = [
        f"# The {domain.title()} environments",
        "[build.py](build.py) writes this page from the environments. Each episode is the solver's, at level 1. The "
        f"solver's turns are its mean over {COUNTED_EPISODES} seeds; a certificate has those above level 10.",
    ]
    for split, title in SPLIT_TITLES.items():
        parts += [f"## {title}", *(part for env_id in list_envs(domain, split) for part in _entry(env_id))]
    return "\n\n".join(parts) + "\n"


def _entry(env_id: str) -> Iterator[str]:
    listing = installed()[env_id]
    task = listing.load()
    report = evaluate(env_id, episodes=COUNTED_EPISODES, complexity=[1, 10], concurrency=1)
    first, last = ([item for item in report.episodes if item.complexity == level] for level in (1, 10))
    lowest, highest = (
        {**vars(task.levels.at(played[0].complexity)), "the solver's turns": _mean_turns(played)}
        for played in (first, last)
    )
    knobs = ["turn limit" if knob == "turns" else knob.replace("_", " ") for knob in lowest]
    rows = [("level", *knobs), ("---",) * (len(knobs) + 1), (1, *lowest.values()), (10, *highest.values())]
    if (top := task.levels.top) > 10:
        rows.append((top, *vars(task.levels.at(top)).values(), "-"))
    yield f"### {listing.name}"
    yield f"`{env_id}` ([source](../../{listing.module.replace('.', '/')}.py))"
    yield "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
    yield f"```text\n{_transcript(min(first, key=lambda episode: episode.seed))}\n```"


def _mean_turns(episodes: list[Episode]) -> int:
    return round(fmean(len(episode.steps) for episode in episodes))


def _transcript(episode: Episode) -> str:
    answers = [*(step.observation for step in episode.steps[1:]), episode.final_observation]
    turns = [f"> {step.action}\n{answer}" for step, answer in zip(episode.steps, answers, strict=True)]
    if len(turns) > SHOWN_TURNS + 1:
        turns[SHOWN_TURNS - 1 : -1] = [f"[{len(turns) - SHOWN_TURNS} more turns]"]
    lines = "\n".join([episode.steps[0].observation, *turns]).splitlines()
    return "\n".join(textwrap.fill(line, 110, subsequent_indent="  ", break_on_hyphens=False) for line in lines)


def model_played() -> list[Episode]:
    """Replay the commands that a model gave, so that the figures are those of the environments as they are."""
    return [_replay(**json.loads(line)) for line in FOLDER.joinpath("model_played.jsonl").read_bytes().splitlines()]


def _replay(env_id: str, level: int, seed: int, commands: list[str]) -> Episode:
    env = gym.make(env_id, complexity=level)
    env.reset(seed=seed)
    *_, terminated, truncated, info = [env.step(command) for command in commands][-1]
    if not (terminated or truncated):
        raise ValueError(f"{env_id} has changed at level {level} since a model played it. Have it played again.")
    return Episode(env_id=env_id, seed=seed, complexity=level, success=info["success"])


def curve_episodes() -> list[Episode]:
    return [episode for episode in model_played() if episode.complexity in CURVE_LEVELS]


def write_pages() -> None:
    for domain in DOMAINS:
        FOLDER.joinpath(f"{domain}.md").write_text(page(domain), encoding="utf-8")


def draw_map() -> None:
    gymverse(["diversity", *list_envs(), "--plot", str(FOLDER / "diversity.png")])


def draw_difficulty() -> None:
    plot_difficulty(curves_of(Report(curve_episodes())), "Claude (model-played)", FOLDER / "difficulty.png")
    print(Report([replace(episode, name="together") for episode in curve_episodes()]))


PARTS = {"pages": write_pages, "map": draw_map, "difficulty": draw_difficulty}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
