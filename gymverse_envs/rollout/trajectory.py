"""An episode in progress, in our environments or anyone's. Whatever the environment raises ends that episode alone."""

import hashlib
import math
import threading
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

from gymverse_envs.adapters.task_set import Attempt
from gymverse_envs.core.errors import describe
from gymverse_envs.core.outcome import flag_in, is_win, revision_in
from gymverse_envs.core.replies import finished_part, tagged_action, without_reasoning
from gymverse_envs.core.tools import ACT, own_tools
from gymverse_envs.rollout.episodes import Episode, Step
from gymverse_envs.rollout.pools import EnvPool
from gymverse_envs.rollout.prompt import Prompt, Situation
from gymverse_envs.rollout.replies import Message, Refusal, Reply, assistant_message, called_action

DEFAULT_MAX_TURNS = 200
"""Ends the episodes of an environment that reports no limit of its own."""
_MOST_REWARD = 1e300
"""Above it, a sum of rewards could overflow."""
UNSCORED = "No reward function gave a number for it."


class EpisodeSpec(NamedTuple):
    """Which episode to play."""

    pool: EnvPool
    seed: int
    complexity: int = 0
    task: int | None = None
    repeat: int | None = None


class PromptTooLongError(Exception):
    """The task and the current observation alone are over the token limit."""


class OutOfTokensError(Exception):
    """The replies and tool results of a task set's episode have used up its `max_tokens`."""


class Trajectory:
    """`situations[t]` is what the agent knew before `replies[t]`; there is one more situation, after the last reply."""

    def __init__(
        self,
        spec: EpisodeSpec,
        prompt: Prompt | None = None,
        *,
        agent: str = "",
        max_turns: int | None = None,
        keep_states: bool = False,
    ) -> None:
        self.pool = pool = spec.pool
        self.episode = Episode(
            env_id=pool.env_id,
            name=pool.name,
            seed=spec.seed,
            complexity=spec.complexity,
            task_index=spec.task,
            repeat=spec.repeat,
            env_args=pool.env_args,
            agent=agent,
        )
        self.situations: list[Situation] = []
        self.replies: list[Reply] = []
        self.admissible_actions: list[tuple[str, ...]] = []
        self.tools: list[dict[str, Any]] | None = None
        self.over = False
        self.opening: Sequence[Message] = ()
        """A task set's prompt, which the agent reads as it stands. The next four belong to task sets too."""
        self.is_continued = False
        self.tool_results: list[list[str]] = []
        self.attempt: Attempt | None = None
        """Set while the episode has been played, and waits for its score."""
        self.reward_parts: dict[str, float] = {}
        self.env: Any = None
        self._keep_states = keep_states and not pool.num_tasks  # GiGPO compares a benchmark's steps by observation
        self._own_limit = max_turns
        self._use_tools, self._lists_actions = (prompt.tools, prompt.list_actions) if prompt else (False, True)
        self._ending = threading.RLock()  # a call that was given up on may return at any moment

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets what was played, without the means to play on."""
        return vars(self) | {"pool": None, "env": None, "_ending": None}

    @property
    def unwrapped(self) -> Any:
        return getattr(self.env, "unwrapped", self.env)

    @property
    def turns_left(self) -> int:
        return int(self._max_turns) - len(self.episode.steps)

    def start(self) -> Self:
        try:
            self._start()
        except Exception as error:
            self._fail(error)
        return self

    def take(self, reply: Reply | Exception) -> None:
        """Play a reply, or end the episode on what an agent raised in its place."""
        if isinstance(reply, PromptTooLongError | OutOfTokensError):
            self.episode.prompt_too_long, self.episode.truncated = isinstance(reply, PromptTooLongError) or None, True
            self._finish()
        elif isinstance(reply, Exception):
            self._fail(reply)
        else:
            try:
                self._step(reply)
            except Exception as error:
                self._fail(error)

    def take_score(self, reward: float | None, parts: dict[str, float]) -> None:
        self.attempt, self.reward_parts, self.over = None, parts, True
        if reward is None:
            self.episode.error = UNSCORED
        else:
            self.episode.steps[-1].reward = reward
            self.episode.success, self.episode.success_is_inferred = is_win(None, [reward]), True

    def abandon(self, error: Exception) -> None:
        """End the episode while its environment is still in a call. If that ever returns, it changes nothing."""
        with self._ending:
            if not self.over:
                self.episode.error, self.over = describe(error), True

    def _start(self) -> None:
        episode, max_turns = self.episode, self._own_limit
        self.env = self.pool.borrow()
        metadata = getattr(self.env, "metadata", {})
        self._parses_replies = metadata.get("raw_replies", False)
        self._lists_actions &= bool(metadata.get("list_actions", True))
        options = {"options": {"complexity": episode.complexity}} if episode.complexity else {}
        if episode.task_index is not None:
            options = {"options": {"task": episode.task_index}}
        observation, info = self.env.reset(seed=episode.seed, **options)
        info, state_key = info or {}, self._state_key()
        with self._ending:
            self._require_live()
            own_limit = info.get("max_turns")
            self._max_turns = min(own_limit or math.inf, max_turns or own_limit or DEFAULT_MAX_TURNS)
            self._system_prompt = str(info.get("system_prompt") or "")
            self.tools = (own_tools(self.env) or [ACT.schema()]) if self._use_tools else None
            if self.pool.task_set:
                self.opening, self.is_continued, self.tools = (
                    self.env.opening,
                    self.env.is_continued,
                    own_tools(self.env),
                )
            episode.env_id = str(info.get("env_id", episode.env_id))
            episode.revision = revision_in(info)
            # Where the environment does not say which part is the task, all of its first observation must be kept.
            episode.task = str(info.get("instructions") or observation)
            if self.pool.num_tasks:
                episode.task_index, episode.task_type = info.get("task", episode.task_index), info.get("task_type")
            self._see(observation, info, ())
            episode.instance = hashlib.sha256(repr((episode.env_id, observation, state_key)).encode()).hexdigest()[:16]

    def _step(self, reply: Reply) -> None:
        episode, before = self.episode, self.situations[-1]
        state_key = self._state_key() if self._keep_states else None
        episode.unplayed_response = reply.text
        observation, reward, terminated, truncated, info = self._send(reply)
        if not abs(reward) <= _MOST_REWARD:
            raise ValueError(f"the reward is {reward}, and must be a number of at most {_MOST_REWARD:g} in size")
        observation = "" if observation is None and (terminated or truncated) else observation
        success, valid = flag_in(info, "success"), flag_in(info, "valid")
        with self._ending:
            self._require_live()
            step = Step(
                observation=episode.final_observation,
                response=reply.text,
                action=str(info["action"]),
                valid=valid is not False,
                reward=float(reward),
                prompt_tokens=reply.prompt_tokens,
                completion_tokens=reply.completion_tokens,
                dropped_turns=reply.dropped_turns or None,
                cut_off=reply.cut_off,
                state_key=state_key,
            )
            self._see(observation, info, (*before.history, (before.observation, step.action)))
            episode.steps.append(step)
            episode.unplayed_response = None
            self.replies.append(reply)
            if terminated or truncated or len(episode.steps) >= self._max_turns:
                episode.truncated = not terminated
                episode.success_is_inferred = success is None or None
                episode.success = is_win(success, [step.reward for step in episode.steps])
                self._finish()

    def _send(self, reply: Reply) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """The environment's answer, whose info names the action. A faulty tool call costs a turn and is not sent."""
        if self.opening:
            return self._respond(reply)
        if self.tools:
            try:
                sent = action = called_action(reply, self.tools)
            except Refusal as refusal:
                info = {"action": "", "valid": False, "success": False}
                return str(refusal), 0.0, False, False, info | {"admissible_actions": self.admissible_actions[-1]}
        else:
            text = finished_part(reply.text, not self._parses_replies) if reply.cut_off else reply.text
            spoken = without_reasoning(text)
            tagged = tagged_action(spoken)
            action = spoken.strip() if tagged is None else tagged
            sent = reply.text if self.pool.raw_replies else text if self._parses_replies or tagged is None else tagged
        observation, reward, terminated, truncated, info = self.env.step(sent)
        return observation, reward, terminated, truncated, {"action": action, **(info or {})}

    def _respond(self, reply: Reply) -> tuple[str, float, bool, bool, dict[str, Any]]:
        message = {"role": "assistant", "content": reply.as_written}
        message = assistant_message(reply, True, len(self.replies)) if self.tools else message
        results, is_valid = self.env.respond(message, runs_calls=self.turns_left > 1)
        self.tool_results.append(results)
        action = "\n".join(call.as_json() for call in reply.calls) or without_reasoning(reply.content).strip()
        return "\n".join(results), 0.0, "tool_calls" not in message, False, {"action": action, "valid": is_valid}

    def _see(self, observation: str, info: Mapping[str, Any], history: tuple[tuple[str, str], ...]) -> None:
        if not isinstance(observation, str):
            raise TypeError(f"an observation must be a str, not {type(observation).__name__}")
        offered = info.get("admissible_actions")
        admissible = () if offered is None else tuple(map(str, offered))
        self.admissible_actions.append(admissible)
        self.episode.final_observation = observation
        if self.pool.num_tasks and info.get("score") is not None:
            self.episode.score = float(info["score"])
        self.situations.append(
            Situation(
                instructions=self.episode.task,
                history=history,
                observation=observation if history else observation.removeprefix(self.episode.task).strip(),
                admissible_actions=admissible if self._lists_actions else (),
                system_prompt=self._system_prompt,
            )
        )

    def _state_key(self) -> Hashable:
        key = getattr(self.unwrapped, "state_key", lambda: None)()
        hash(key)
        return key

    def _require_live(self) -> None:
        if self.over:
            raise TimeoutError

    def _fail(self, error: Exception) -> None:
        self.abandon(error)
        # An environment that has raised may be in any state, so it is not used again.
        with suppress(Exception):
            self.env.close()
        self.env = None

    def _finish(self) -> None:
        if self.opening and self.replies:
            self.attempt = self.env.attempt._replace(ids=self.replies[-1].ids[self.replies[0].prompt_tokens :])
        self.pool.give_back(self.env)
        self.env, self.over = None, self.attempt is None
