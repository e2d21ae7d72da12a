"""An episode in progress, in our environments or anyone's. Whatever the environment raises ends that episode alone."""

import hashlib
import math
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from gymverse_envs.agents.episodes import Episode, Step
from gymverse_envs.agents.prompt import Situation
from gymverse_envs.agents.sources import Source
from gymverse_envs.core.errors import describe
from gymverse_envs.core.replies import tagged_action, without_reasoning

DEFAULT_MAX_TURNS = 200
"""Ends the episodes of an environment that reports no limit of its own."""


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0


class PromptTooLongError(Exception):
    """The task and the current observation alone are over the token limit."""


class Game:
    """`situations[t]` is what the agent knew before `replies[t]`; there is one more situation, after the last reply."""

    def __init__(
        self,
        source: Source,
        seed: int,
        complexity: int = 0,
        task: int | None = None,
        *,
        agent: str = "",
        max_turns: int | None = None,
        keep_states: bool = False,
    ) -> None:
        self.source = source
        self.episode = Episode(
            env_id=source.env_id,
            name=source.name,
            seed=seed,
            complexity=complexity,
            task_index=task,
            env_args=source.env_args,
            agent=agent,
        )
        self.situations: list[Situation] = []
        self.replies: list[Reply] = []
        self.admissible_actions: list[tuple[str, ...]] = []
        self.over = False
        self.overflowed = False
        self.success_is_inferred = False
        self.env: Any = None
        self._keep_states = keep_states and not source.num_tasks  # GiGPO compares a benchmark's steps by observation
        self._own_limit = max_turns

    def start(self) -> Self:
        try:
            self._start()
        except Exception as error:
            self._fail(error)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets what was played, without the means to play on."""
        return vars(self) | {"source": None, "env": None}

    @property
    def unwrapped(self) -> Any:
        return getattr(self.env, "unwrapped", self.env)

    def take(self, reply: Reply | Exception) -> None:
        """Play a reply, or end the episode on what a player raised in its place."""
        if isinstance(reply, PromptTooLongError):
            self.overflowed = self.episode.truncated = True
            self._finish()
        elif isinstance(reply, Exception):
            self._fail(reply)
        else:
            try:
                self._step(reply)
            except Exception as error:
                self._fail(error)

    def _start(self) -> None:
        episode, max_turns = self.episode, self._own_limit
        self.env = self.source.borrow()
        metadata = getattr(self.env, "metadata", {})
        self._raw_replies = self.source.raw_replies or metadata.get("raw_replies", False)
        self._lists_actions = metadata.get("list_actions", True)
        options = {"options": {"complexity": episode.complexity}} if episode.complexity else {}
        if episode.task_index is not None:
            options = {"options": {"task": episode.task_index}}
        observation, info = self.env.reset(seed=episode.seed, **options)
        info = info or {}
        own_limit = info.get("max_turns")
        self._max_turns = min(own_limit or math.inf, max_turns or own_limit or DEFAULT_MAX_TURNS)
        episode.env_id = str(info.get("env_id", episode.env_id))
        # Where the environment does not say which part is the task, all of its first observation must be kept.
        episode.task = str(info.get("instructions") or observation)
        if self.source.num_tasks:
            episode.task_index, episode.task_type = info.get("task", episode.task_index), info.get("task_type")
        self._see(observation, info, ())
        identity = repr((episode.env_id, observation, self._state_key()))
        episode.instance = hashlib.sha256(identity.encode()).hexdigest()[:16]

    def _step(self, reply: Reply) -> None:
        episode, before = self.episode, self.situations[-1]
        state_key = self._state_key() if self._keep_states else None
        spoken = without_reasoning(reply.text)
        tagged = tagged_action(spoken)
        sent = reply.text if self._raw_replies or tagged is None else tagged
        observation, reward, terminated, truncated, info = self.env.step(sent)
        info = info or {}
        if not math.isfinite(reward):
            raise ValueError(f"the reward is {reward}")
        step = Step(
            observation=episode.final_observation,
            response=reply.text,
            action=str(info.get("action", spoken.strip() if tagged is None else tagged)),
            valid=bool(info.get("valid", True)),
            reward=float(reward),
            prompt_tokens=reply.prompt_tokens,
            completion_tokens=reply.completion_tokens,
            state_key=state_key,
        )
        self._see(observation, info, (*before.history, (before.observation, step.action)))
        episode.steps.append(step)
        self.replies.append(reply)
        if terminated or truncated or len(episode.steps) >= self._max_turns:
            episode.truncated = not terminated
            self.success_is_inferred = "success" not in info
            episode.success = bool(info.get("success", step.reward > 0))
            self._finish()

    def _see(self, observation: str, info: Mapping[str, Any], history: tuple[tuple[str, str], ...]) -> None:
        if not isinstance(observation, str):
            raise TypeError(f"an observation must be a str, not {type(observation).__name__}")
        offered = info.get("admissible_actions")
        admissible = () if offered is None else tuple(map(str, offered))
        self.admissible_actions.append(admissible)
        self.episode.final_observation = observation
        if self.source.num_tasks and "score" in info:
            self.episode.score = float(info["score"])
        self.situations.append(
            Situation(
                instructions=self.episode.task,
                history=history,
                observation=observation if history else observation.removeprefix(self.episode.task).strip(),
                admissible_actions=admissible if self._lists_actions else (),
            )
        )

    def _state_key(self) -> Hashable:
        key = getattr(self.unwrapped, "state_key", lambda: None)()
        hash(key)
        return key

    def _fail(self, error: Exception) -> None:
        self.episode.error = describe(error)
        # An environment that has raised may be in any state, so it is not used again.
        with suppress(Exception):
            self.env.close()
        self.env, self.over = None, True

    def _finish(self) -> None:
        self.source.give_back(self.env)
        self.env, self.over = None, True
