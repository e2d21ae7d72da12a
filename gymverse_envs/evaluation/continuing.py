"""Go on with episodes that an error or an interruption broke off.

To play them anew would raise the rate: long episodes meet more errors, and they are the ones that were going badly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gymverse_envs.core.calls import whole_call
from gymverse_envs.rollout.episodes import Episode
from gymverse_envs.rollout.loop import Agent
from gymverse_envs.rollout.replies import Call, Reply
from gymverse_envs.rollout.trajectory import EpisodeSpec, Trajectory

Key = tuple[str, int, int, int | None]


def key_of(episode: Episode) -> Key:
    return episode.name, episode.seed, episode.complexity, episode.repeat


def key_for(spec: EpisodeSpec) -> Key:
    return spec.pool.name, spec.seed, spec.complexity, spec.repeat


class ContinuingAgent(Agent):
    """Gives the stored replies for as long as the environment answers as it did, and then asks `agent`."""

    waits_on_io = True

    def __init__(self, agent: Agent, unfinished: Mapping[Key, Episode]) -> None:
        self._agent, self._unfinished, self.concurrency = agent, dict(unfinished), agent.concurrency
        self.diverged = 0
        """The episodes that could not be continued, since their environment does not repeat itself."""

    def replies(self, trajectories: Sequence[Trajectory]) -> Sequence[Reply | Exception]:
        (trajectory,) = trajectories
        stored = self._stored_reply(trajectory)
        return self._agent.replies(trajectories) if stored is None else [stored]

    def forget(self, trajectory: Trajectory) -> None:
        self._agent.forget(trajectory)

    def _stored_reply(self, trajectory: Trajectory) -> Reply | None:
        now, turn = trajectory.episode, len(trajectory.replies)
        earlier = self._unfinished.get(key_of(now))
        if earlier is None or turn >= len(earlier.steps) + (earlier.unplayed_response is not None):
            return None
        step = earlier.steps[turn] if turn < len(earlier.steps) else None
        if now.final_observation != (step.observation if step else earlier.final_observation):
            del self._unfinished[key_of(now)]
            self.diverged += 1
            return None
        reply = _reply_of(step.response if step else earlier.unplayed_response or "", bool(trajectory.tools))
        kept = ("prompt_tokens", "completion_tokens", "cut_off", "dropped_turns")
        return replace(reply, **{name: value for name in kept if (value := getattr(step, name, None))})


def _reply_of(text: str, has_tools: bool) -> Reply:
    """The inverse of `Reply.text`."""
    thought = ""
    if text.startswith("<think>") and ("</think>\n" in text or text.endswith("</think>")):
        thought, _, text = text.removeprefix("<think>").partition("</think>")
        text = text.removeprefix("\n")
    lines, calls = text.split("\n"), list[Call]()
    while has_tools and lines and (call := whole_call(lines[-1])):
        lines, calls = lines[:-1], [Call(call.name, call.arguments), *calls]
    return Reply("\n".join(lines), tuple(calls), thought)
