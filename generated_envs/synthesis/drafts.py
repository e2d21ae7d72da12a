"""Turn a model's reply into an environment's two files, without running any of it.

The limits on imports and names catch a model's slips, and keep the files easy to review. They are no defence against
hostile code: that is the sandbox's job.
"""

import ast
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from gymverse_envs import UsageError
from gymverse_envs.core import module_name, write_whole
from gymverse_verifiers.interface import ModelReply, Unreadable, fenced, imported_by, parse, shortcuts_of, unit_tests_of

DIVIDER = "# ==== tests ===="
LEAST_TESTS = 3
LINE_LENGTH = 120
MOST_LINES = 250
LINT_RULES = ("F", "I")
# fmt: off
MODULES = (
    "gymverse_envs", "gymverse_envs.toolkit", "__future__", "ast", "bisect", "collections", "collections.abc",
    "contextlib", "copy", "dataclasses", "datetime", "decimal", "difflib", "enum", "fnmatch", "fractions", "functools",
    "graphlib", "heapq", "itertools", "json", "math", "operator", "posixpath", "random", "re", "shlex", "sqlite3",
    "statistics", "string", "textwrap", "typing",
)
# fmt: on

_BARRED_NAMES = {"eval", "exec", "compile", "open", "input", "breakpoint", "globals", "__import__", "__builtins__"}
_DIVIDER = re.compile(r"^# *=+ *tests *=+ *$", re.MULTILINE | re.IGNORECASE)
_MOST_CHARACTERS = 40_000
_MOST_COMPLAINTS = 10
_LINT = ("check", "--select", ",".join(LINT_RULES))


@dataclass(frozen=True)
class Draft:
    name: str
    source: str
    tests: str
    shortcuts: str = ""
    """The policies that beat earlier drafts."""

    def write(self, folder: Path) -> Path:
        file = folder / f"{module_name(self.name)}.py"
        texts = {file: self.source, unit_tests_of(file): self.tests}
        texts |= {shortcuts_of(file): self.shortcuts} if self.shortcuts else {}
        for path, text in texts.items():
            if path.exists() and path.read_text("utf-8", "replace") != text:
                raise UsageError(f"{path} is there already, and the run did not write it. Move it, and run again.")
        for path, text in texts.items():
            write_whole(path, text)
        return file

    def __str__(self) -> str:
        return fenced(f"{self.source}\n\n{DIVIDER}\n{self.tests}", "python")


def read_draft(reply: ModelReply, name: str) -> Draft:
    """Formatted. Raises `Unreadable`."""
    blocks = reply.blocks()
    if len(blocks) != 1:
        raise Unreadable(f"The reply has {len(blocks) or 'no'} code blocks. Give all the code in exactly one.")
    if len(code := blocks[0][1]) > _MOST_CHARACTERS:
        raise Unreadable(f"The code is over {_MOST_CHARACTERS:,} characters. Make it shorter.")
    if len(parts := _DIVIDER.split(code)) != 2:
        raise Unreadable(f"The code needs the line `{DIVIDER}` once, between the environment and its tests.")
    module = module_name(name)
    files = (f"{module}.py", f"{module}_test.py")
    source, tests = (_parse(text, file) for text, file in zip(parts, files, strict=True))
    _check_names(source, files[0], MODULES)
    _check_names(tests, files[1], (*MODULES, f".{module}"))
    defined = {(type(node), getattr(node, "name", "")) for node in source.body}
    if not {(ast.ClassDef, name), (ast.FunctionDef, "solve")} <= defined:
        raise Unreadable(f"The environment's file must define the class {name} and the function solve.")
    functions = [node for node in tests.body if isinstance(node, ast.FunctionDef) and node.name.startswith("test_")]
    if len(functions) < LEAST_TESTS or not all(map(_asserts, functions)):
        raise Unreadable(f"Give at least {LEAST_TESTS} functions named test_..., each with an assert that can fail.")
    draft = Draft(name, *map(_tidied, parts, files))
    if (lines := draft.source.count("\n")) > MOST_LINES:
        raise Unreadable(f"{files[0]} has {lines} lines once formatted, and may have {MOST_LINES}. Simplify it.")
    return draft


def _parse(text: str, file: str) -> ast.Module:
    try:
        return parse(text, file)
    except SyntaxError as error:
        raise Unreadable(f"{file} is not Python 3.11: {error} {(error.text or '')[:200]}".strip()) from None


def _check_names(tree: ast.Module, file: str, modules: tuple[str, ...]) -> None:
    for node in ast.walk(tree):
        if barred := [module for module in imported_by(node) if module not in modules]:
            raise Unreadable(f"{file} imports {barred[0]}. It may import only {', '.join(modules)}.")
        if isinstance(node, ast.Name) and node.id in _BARRED_NAMES:
            raise Unreadable(f"{file} uses the name {node.id}, which is not allowed.")


def _asserts(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Assert) and not isinstance(node.test, ast.Constant) for node in ast.walk(function))


def formatted(text: str, file: str) -> str:
    return _ruff(file, _ruff(file, text, *_LINT, "--fix-only"), "format")


def _tidied(text: str, file: str) -> str:
    text = formatted(text, file)
    if found := json.loads(_ruff(file, text, *_LINT, "--exit-zero", "--output-format", "json")):
        complaints = (f"line {item['location']['row']}: {item['message']}" for item in found[:_MOST_COMPLAINTS])
        raise Unreadable(f"In {file}, once formatted: {'; '.join(complaints)}.")
    return text


def _ruff(file: str, text: str, *arguments: str) -> str:
    options = ["--isolated", "--no-cache", "--line-length", str(LINE_LENGTH), "--target-version", "py311"]
    options += ["--config", "src = []", "--stdin-filename", file]
    command = [sys.executable, "-P", "-m", "ruff", *arguments, *options, "-"]
    result = subprocess.run(command, input=text, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise Unreadable(f"{file} cannot be formatted: {result.stderr[:300]}")
    return result.stdout
