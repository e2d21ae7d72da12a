"""Stands between a reply and a task: reads the command, checks its arguments and its cost, and runs it."""

from collections.abc import Hashable
from random import Random
from typing import Any

from gymverse_envs.core.arguments import split_words
from gymverse_envs.core.commands import spell_all
from gymverse_envs.core.declaration import Command
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.replies import read_reply
from gymverse_envs.core.task import Task

_MOST_VERB_CHARACTERS = 100


class Referee:
    """The commands stay on the task's class, since one may hold a lambda, which cannot be pickled."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.max_turns: int = task.level.turns
        if not task._commands or not task._rules:
            raise TypeError(f"{type(task).__name__} needs a docstring with its rules and at least one @command.")
        help_lines = [f"- {declared.help}" for declared in task._commands]
        self.instructions = "\n".join([task._rules, "Commands, one per turn:", *help_lines, task.goal()])

    def first_observation(self) -> str:
        opening = self.task.opening()
        if any(declared.cost for declared in self.task._commands):
            opening = self._with_budget(opening)
        return f"{self.instructions}\n\n{opening}".rstrip()

    def play(self, reply: str) -> tuple[str, Outcome]:
        action = read_reply(reply, self._is_command, self.task.tags)
        if isinstance(action, str):
            words = split_words(action)
            named = self.task._by_first_word.get(words[0] if words else "", [])
        else:
            words, name = [], action.name.strip().lower()
            named = [declared for declared in self.task._commands if declared.name.lower() == name]
        for declared in named:
            if (values := declared.read(action, words)) is not None:
                return self._run(declared, values)
        usage = "; ".join(declared.usage for declared in named or self.task._commands)
        return "", Outcome.refused(f"{'Wrong form' if named else 'No command found'}. Use: {usage}")

    def _is_command(self, text: str) -> bool:
        named = self.task._by_first_word.get("".join(split_words(text[:_MOST_VERB_CHARACTERS])[:1]), [])
        return any(declared.read(text, split_words(text)) is not None for declared in named)

    def _run(self, declared: Command, values: dict[str, Any]) -> tuple[str, Outcome]:
        complaint = "" if declared.cost <= self.task.budget else self._over_budget()
        for argument in declared.bound:
            if values.get(argument.name) is not None:
                values[argument.name], problem = argument.resolve(self.task, values[argument.name])
                complaint = complaint or problem
        action = declared.spell(values)
        if complaint:
            return action, Outcome.refused(complaint)
        outcome: Outcome = getattr(self.task, declared.name)(**values)
        if declared.cost and outcome.kind != "refused":
            self.task.budget -= declared.cost
            if outcome.kind == "played":
                outcome = Outcome(self._with_budget(outcome.text), outcome.progress)
        return action, outcome

    def admissible_actions(self) -> tuple[str, ...]:
        for declared in self.task._commands:
            if not declared.can_be_listed and declared.cost <= self.task.budget:
                return ()
        return spell_all(self._affordable(), self.task)

    def sample_action(self, rng: Random) -> str:
        task = self.task
        usable = [known for known in task._commands if known.cost <= task.budget and known.has_choices_left(task)]
        return rng.choice(usable or self.task._commands).sample(self.task, rng)

    def state_key(self) -> Hashable:
        return self.task.state_key()

    def _affordable(self) -> list[Command]:
        return [declared for declared in self.task._commands if declared.cost <= self.task.budget]

    def _over_budget(self) -> str:
        usage = "; ".join(declared.usage for declared in self._affordable())
        return "The budget does not cover that." + (f" Use: {usage}" if usage else "")

    def _with_budget(self, text: str) -> str:
        return f"{text}\nBudget: {self.task.budget}.".lstrip("\n")
