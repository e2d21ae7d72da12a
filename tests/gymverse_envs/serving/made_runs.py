"""Runs whose figures are known, in the trainer's files."""

from gymverse_envs import Episode, Step
from gymverse_envs.core.storage import write_record
from gymverse_envs.rollout.episodes import STORY_FILE, STORY_FORMAT, as_lines


def write(path, episodes):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(as_lines(episodes))


def played(wins, first_seed=0, **fields):
    """Twenty episodes each of the environments a and b, of which `wins` says how many are won."""
    return [
        Episode(
            env_id=env,
            seed=seed,
            complexity=1,
            success=number < won,
            steps=[Step(observation=f"Room {env}{seed}.", response="go", action="go", valid=True, reward=0.0)],
            **fields,
        )
        for env, won in zip("ab", wins, strict=True)
        for number, seed in enumerate(range(first_seed, first_seed + 20))
    ]


def write_rollout(folder, number, wins=(10, 10)):
    """`number` counts from 1, and is the hundreds of the seeds."""
    write(folder / f"episodes/rollout-{number - 1:06}.jsonl", played(wins, 100 * number, rollout=number - 1, group=7))


def write_run(folder):
    """280 episodes. The warm start brings 5% to 50%, and four rollouts bring that to 55%."""
    write(folder / "evaluations/before-000000.jsonl", played((2, 0)))
    write(folder / "evaluations/warm-start-000000.jsonl", played((15, 5)))
    for number in range(1, 5):
        write_rollout(folder, number, (10 + number, 10))
    write(folder / "evaluations/rl-000004.jsonl", played((18, 4)))
    return folder


def member(name, parent="", history=(), **fields):
    """`history` holds a rollout, a success rate and a level for each period."""
    periods = [{"rollout": at, "episodes": 20, "success": won, "level": level} for at, won, level in history]
    texts = dict.fromkeys(("reason", "summary", "certificate", "why_left"), "")
    origin = {"name": name, "kind": "harder" if parent else "given", "parent": parent, "round": 0, "first_level": 0}
    return texts | origin | {"joined": 0, "left": None, "calibration": {}, "fault": None, "history": periods} | fields


def round_of(number, **fields):
    lists = {"admitted": [], "retired": [], "rejoined": [], "rejected": []}
    tokens = {"prompt": 1000, "completion": 500}
    return lists | {"round": number, "began": number, "tokens": tokens, "problem": "", "held_out": None} | fields


def write_story(folder, environments, rounds=(), **fields):
    story = {"rollouts": 4, "period": 1, "start": None, "rounds": list(rounds), "environments": environments}
    write_record(folder / STORY_FILE, STORY_FORMAT, story | fields)
