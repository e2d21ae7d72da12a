"""The options of `gymverse train`, from a YAML file and from flags. A flag beats the file."""

import argparse
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from trl import ModelConfig, TrlParser

from envrl_trl.config import EnvRLConfig
from envrl_trl.config.checks import CHOICES, unsupported_options
from envrl_trl.config.data_sets import DataSets
from envrl_trl.config.files import find_file, read_config, read_yaml
from gymverse_envs import Prompt, UsageError
from gymverse_envs.cli import read_levels, refuse_unknown_options
from gymverse_envs.core import load_reference
from gymverse_envs.rollout import Entry

_SWITCHES = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"))
_NAMED_CHOICES = ("advantage", "save_strategy", "logging_strategy", "lr_scheduler_type", "optim", "dtype")
_EXAMPLE = """example:
  gymverse train --model Qwen/Qwen2.5-1.5B-Instruct --envs GymVerse/Logic-v0 --output_dir runs/logic --use_vllm"""


@dataclass
class ScriptOptions:
    envs: list[str] | None = field(
        default=None,
        metadata={
            "help": "What to train on. Each is an id, `module:callable`, `FILE.py:callable`, a data file, or an entry "
            "with `id`, `weight` and `kwargs`, which a flag takes as JSON."
        },
    )
    eval_envs: list[str] | None = field(
        default=None, metadata={"help": "What to evaluate on, written as `envs` is. By default it is `envs`."}
    )
    reward_funcs: list[str] | None = field(
        default=None, metadata={"help": "The functions that score a data file's answers, each as `FILE.py:NAME`."}
    )
    tools: list[str] | None = field(
        default=None,
        metadata={"help": "The functions that the model may call in a data file's tasks, each as `FILE.py:NAME`."},
    )
    prompt: str | None = field(default=None, metadata={"help": "Your own subclass of `Prompt`, as `FILE.py:CLASS`."})
    dry_run: bool = field(
        default=False, metadata={"help": "Print an estimate of the memory needed and the first prompt, and stop."}
    )
    card: str | None = field(
        default=None,
        metadata={"help": "The GPU that `--dry-run` estimates for, such as `H100`, `8xA100-40` or `24GB`."},
    )
    json: bool = field(default=False, metadata={"help": "Print the summary as JSON."})

    def data_sets(self) -> DataSets:
        return DataSets(reward_funcs=self.reward_funcs, tools=self.tools)

    def own_prompt(self) -> Prompt | None:
        found = load_reference(self.prompt) if self.prompt else None
        return found() if isinstance(found, type) else found


class _Parser(TrlParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def make_parser() -> tuple[Any, dict[str, argparse.Action]]:
    """The parser, and its actions by flag."""
    parser = _Parser(
        (ScriptOptions, ModelConfig, EnvRLConfig),
        prog="gymverse train",
        usage="gymverse train [--config FILE.yaml] [--option value ...]",
        description="Train a language model on environments. Every option may also stand in the YAML file.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--model", dest="model_name_or_path", help="A model's folder, or its id on the Hub.")
    parser.add_argument("--config", default=argparse.SUPPRESS, help="A YAML file of options, or a recipe's name.")
    actions = {option: action for action in parser._actions for option in action.option_strings}
    _adapt(actions)
    return parser, actions


def read_options(argv: Sequence[str]) -> tuple[ScriptOptions, Any, EnvRLConfig]:
    parser, actions = make_parser()
    refuse_unknown_options(argv, actions, parser.prog)

    finder = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    finder.add_argument("--config", nargs="?", const="")
    found, flags = finder.parse_known_args(argv)
    if found.config is not None:
        options, variables = read_config(read_yaml(find_file("recipe", found.config)), actions)
        os.environ.update(variables)
        parser.set_defaults_with_config(**options)
    given = parser.parse_args(flags)
    for name, flag in (("model_name_or_path", "model"), ("envs", "envs")):
        if not getattr(given, name):
            raise UsageError(f"Training needs --{flag}, or {flag} in the --config file. See `{parser.prog} --help`.")
    given.eval_complexity = given.eval_complexity and read_levels(" ".join(map(str, given.eval_complexity)))
    if given.eval_on_start is None:
        given.eval_on_start = given.eval_strategy != "no"
    if given.card and not given.dry_run:
        raise UsageError("--card is for --dry-run. A real run looks at its own card.")
    try:
        script, model, args = parser.parse_dict(vars(given))
    except ValueError as error:
        raise UsageError(" ".join(str(error).split())) from error

    loading = {"revision": model.model_revision, "attn_implementation": model.attn_implementation, "dtype": model.dtype}
    args.model_init_kwargs = {name: value for name, value in loading.items() if value} | (args.model_init_kwargs or {})
    return script, model, args


def _adapt(actions: dict[str, argparse.Action]) -> None:
    """Read some values more generously than their annotations say, and evaluate unless told not to."""
    for name in ("envs", "eval_envs"):
        actions[f"--{name}"].type = _entry
    actions["--eval_complexity"].type = str
    actions["--resume_from_checkpoint"].type = lambda text: _SWITCHES.get(text.lower(), text)
    actions["--resume_from_checkpoint"].nargs, actions["--resume_from_checkpoint"].const = "?", True
    actions["--optim"].choices = [*(actions["--optim"].choices or ()), "muon"]
    actions["--eval_strategy"].default = "steps"
    actions["--eval_on_start"].default = None
    hidden, is_on = unsupported_options(), actions["--use_vllm"].type
    assert callable(is_on)
    for action in actions.values():
        if action.type is is_on:  # a switch; those whose default is None would need a value
            action.nargs, action.const = "?", True
            action.type = lambda text: is_on({"on": "true", "off": "false"}.get(str(text).lower(), text))
        elif action.dest in (*CHOICES, *_NAMED_CHOICES):
            action.type = str.lower
        if action.dest in hidden:
            action.help = argparse.SUPPRESS


def _entry(text: str) -> Entry:
    try:
        return json.loads(text) if text.lstrip().startswith("{") else text
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"the entry that begins with {text[:12]} is not JSON: {error}") from None
