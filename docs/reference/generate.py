"""Write the tables of options.md and commands.md from the code: python docs/reference/generate.py

Each page keeps its own text outside the two marks.
"""

import argparse
import inspect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import MISSING, Field, fields
from importlib.metadata import EntryPoint, distribution
from pathlib import Path
from typing import Any
from unittest.mock import patch

from trl import ModelConfig, TrlParser

from envrl_trl import EnvRLConfig

FOLDER = Path(__file__).parent
BEGIN = "<!-- generate.py writes from here on. Change the help texts in the code, and run it again. -->"
END = "<!-- generate.py writes up to here. -->"
SECTIONS = {
    "num_rollouts": ("Rollouts and updates", "[Training](training.md#a-rollout) explains how a rollout is played."),
    "advantage": ("Advantages", "[Training](training.md#advantages) gives the formulas."),
    "sp_coef": ("Dynamics heads", "[Training](training.md#the-dynamics-heads) explains what the heads learn."),
    "prompt_layout": ("Prompts and episodes", "[Conversations](conversations.md) explains what the model reads."),
    "curriculum": ("Curriculum", "[Training](training.md#curriculum) explains how levels move."),
    "warm_start_episodes": ("Warm start", "[Training](training.md#warm-start) explains what is imitated."),
    "eval_strategy": ("Evaluation", "[Training](training.md#evaluation-during-training) explains what is played."),
    "log_episodes": ("Output", "[Training](training.md#the-output-folder) lists the files of a run."),
    "lr_scheduler_type": ("Inherited defaults that differ", "These options are TRL's, with defaults of our own."),
}
"""A title and a first sentence for each run of `EnvRLConfig`'s fields, by the field with which it begins."""


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    parts = {FOLDER / "options.md": _options(), FOLDER / "commands.md": _commands()}
    return {page: _filled(page.read_text(), own) for page, own in parts.items()}


def _filled(text: str, parts: Iterable[str]) -> str:
    return "\n\n".join([text[: text.index(BEGIN)] + BEGIN, *parts, text[text.index(END) :]])


def _options() -> Iterator[str]:
    by_name = {item.name: item for item in fields(EnvRLConfig)}
    sections: list[list[Field[Any]]] = []
    for name in inspect.get_annotations(EnvRLConfig):
        if name in SECTIONS:
            sections.append([])
        sections[-1].append(by_name[name])
    for section in sections:
        title, opening = SECTIONS[section[0].name]
        rows = [(f"`{item.name}`", _default(item), item.metadata["help"]) for item in section]
        yield from (f"## {title}", opening, _table(("option", "default", "meaning"), rows))


def _default(item: Field[Any]) -> str:
    value = item.default if item.default_factory is MISSING else item.default_factory()
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:g}".replace("e-0", "e-")
    return str(value) if isinstance(value, int) else f"`{value}`"


def _commands() -> Iterator[str]:
    commands = distribution("gymverse").entry_points.select(group="gymverse.commands")
    parsers = {command.name: _parser_of(command) for command in sorted(commands, key=lambda command: command.name)}
    summaries = [(f"[`{name}`](#gymverse-{name})", _paragraphs(parser)[0]) for name, parser in parsers.items()]
    yield _table(("command", "what it does"), summaries)
    for name, parser in parsers.items():
        yield from (f"## gymverse {name}", *_paragraphs(parser))
        if example := inspect.cleandoc((parser.epilog or "").removeprefix("example:")):
            yield f"```text\n{example}\n```"
        trains = isinstance(parser, TrlParser)
        elsewhere = {"help", *(item.name for item in (*fields(EnvRLConfig), *fields(ModelConfig)) if trains)}
        shown = [
            action
            for action in sorted(parser._actions, key=lambda action: bool(action.option_strings))
            if action.help != argparse.SUPPRESS and (action.dest not in elsewhere or "--model" in action.option_strings)
        ]
        yield _table(("argument", "meaning"), [(_spelling(action), _meaning(action)) for action in shown])
        if trains:
            yield "It also takes all [training options](options.md), and those of TRL's `ModelConfig`."


class _Found(Exception):
    pass


def _parser_of(command: EntryPoint) -> argparse.ArgumentParser:
    """A command builds its parser as it runs, so it is asked for help and stopped before it prints any."""

    def stop(parser: argparse.ArgumentParser, *_: Any) -> None:
        raise _Found(parser)

    try:
        with patch.object(argparse.ArgumentParser, "print_help", stop):
            command.load()(["--help"])
    except _Found as found:
        return found.args[0]
    raise RuntimeError(f"gymverse {command.name} does not answer --help through argparse.")


def _paragraphs(parser: argparse.ArgumentParser) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in (parser.description or "").split("\n\n")]


def _spelling(action: argparse.Action) -> str:
    """Not argparse's own, which differs between versions of Python."""
    choices = action.choices and "{" + ",".join(map(str, action.choices)) + "}"
    value = action.metavar or choices or action.dest.upper()
    if action.nargs == 0 or action.const is True:
        value = ""
    elif action.nargs in ("+", "*", "?"):
        value = {"+": f"{value}...", "*": f"[{value}...]", "?": f"[{value}]"}[action.nargs]
    flags: dict[str, str] = {}
    for flag in action.option_strings:
        flags.setdefault(flag.replace("_", "-"), flag)
    return ", ".join(f"`{f'{flag} {value}'.strip()}`" for flag in flags.values() or [""])


def _meaning(action: argparse.Action) -> str:
    text = (action.help or "") % vars(action)
    return f"{text} (required)" if action.required and action.option_strings else text


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
