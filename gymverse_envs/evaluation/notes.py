"""What a report says beside its figures: what was measured, and what a reader must know to trust it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from gymverse_envs.rollout.episodes import Episode
from gymverse_envs.rollout.pools import EnvPool
from gymverse_envs.rollout.prompt import Prompt, describe_prompt

_CUTS = {"length": "cut off at the token limit", "filter": "stopped by a content filter"}
_MOST_NAMES = 3


def describe_setup(agent: str, prompt: Prompt, pools: Sequence[EnvPool], **sampling: object) -> dict[str, Any]:
    return {
        "agent": agent,
        **sampling,
        "prompt": describe_prompt(prompt),
        "environments": {pool.name: pool.protocol for pool in pools},
    }


def setup_lines(setup: Mapping[str, Any]) -> list[str]:
    if not setup:
        return []
    named = ("seed", "temperature", "max_tokens", "max_turns", "extra_body")
    given = [f"{name} {setup[name]}" for name in named if setup.get(name) is not None]
    prompt, usual = setup["prompt"], describe_prompt(Prompt())
    changes = [
        f"{name} {value!r:.60}" for name, value in prompt.items() if name != "layout" and value != usual.get(name)
    ]
    lines = [f"Agent: {', '.join([setup['agent'], *given])}.", f"Prompt: {', '.join([prompt['layout'], *changes])}."]
    alike = defaultdict(list)
    for name, protocol in setup["environments"].items():
        alike[protocol["split"], protocol["scoring"]].append(name)
    for (split, scoring), names in alike.items():
        label = ", ".join(names) if len(names) <= _MOST_NAMES else f"{names[0]} and {len(names) - 1} others"
        lines.append(f"Split of {label}: {split}. Scoring: {scoring}.")
    return lines


def notes_on(episodes: Sequence[Episode]) -> list[str]:
    lines = []
    if inferred := sorted({episode.name for episode in episodes if episode.success_is_inferred}):
        lines.append(inferred_success_note(", ".join(inferred)))
    if shortened := sum(any(step.dropped_turns for step in episode.steps) for episode in episodes):
        lines.append(f"Episodes that dropped their oldest turns to fit the context: {shortened}.")
    if overflows := sum(bool(episode.prompt_too_long) for episode in episodes):
        lines.append(f"Episodes cut short as defeats, since their prompt was over the limit: {overflows}.")
    cuts = Counter(step.cut_off for episode in episodes for step in episode.steps)
    for kind, wording in _CUTS.items():
        if cuts[kind]:
            advice = " --max-tokens sets the limit." if kind == "length" else ""
            lines.append(f"Replies {wording}: {cuts[kind]} of {cuts.total()}.{advice}")
    if lost := [episode for episode in episodes if episode.error]:
        lines.append(
            f"Episodes lost to errors: {len(lost)}. Where one is lost there is no rate, and the interval allows for "
            f"any outcome of it. First, {lost[0].name}, seed {lost[0].seed}: {lost[0].error}"
        )
    return lines


def inferred_success_note(name: str) -> str:
    return (
        f'{name} reports no info["success"], so a win there means a reward of 1 at the end. '
        "If its rewards are on another scale, only they are reported."
    )
