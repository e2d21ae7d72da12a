"""Read a YAML file of options. Each value goes through the same conversion as its flag."""

import argparse
import copy
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import yaml

from gymverse_envs import UsageError
from gymverse_envs.core import hidden, suggestion

_FOLDERS = {"recipe": Path(__file__).parents[1] / "recipes", "study": Path(__file__).parents[1] / "studies"}
_NOT_NAMED = ("common", "launch", "evolve")


class _Loader(yaml.SafeLoader):
    """YAML's older rules take 1e-6 for text."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), None)
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("None$"), ["N"])


class Section(NamedTuple):
    """Part of a YAML file, both as typed and as YAML reads it."""

    path: str
    node: yaml.Node | None
    value: Any

    @classmethod
    def of(cls, path: str, node: yaml.Node | None) -> Self:
        return cls(path, node, node and _Loader("").construct_document(copy.deepcopy(node)))

    @classmethod
    def parse(cls, path: str, text: str | bytes) -> Self:
        """Empty documents, as after a last `---`, do not count."""
        nodes = [node for node in yaml.compose_all(text, _Loader) if node.value]
        if len(nodes) > 1:
            raise ValueError(f"a second document starts at line {nodes[1].start_mark.line + 1}.")
        return cls.of(path, nodes[0] if nodes else None)

    def parts(self) -> list[tuple[str, "Section"]]:
        if not isinstance(self.node, yaml.MappingNode):
            where = "" if self.node is None else f", at line {self.node.start_mark.line + 1},"
            raise UsageError(f"{self.path}{where} must hold lines of the form `option: value`.")
        own = [(str(key.value), Section.of(self.path, node)) for key, node in self.node.value]
        for _, part in [one for one in own if one[0] == "<<"]:
            for merged in part.items():
                own += [one for one in merged.parts() if one[0] not in dict(own)]
        return [one for one in own if one[0] != "<<"]

    def items(self) -> list["Section"]:
        """The value as a list. One that is typed without brackets has its items between commas."""
        if isinstance(self.node, yaml.SequenceNode):
            return [Section.of(self.path, node) for node in self.node.value]
        if isinstance(self.node, yaml.ScalarNode) and not self.node.style and re.search("[,;]", self.node.value):
            pieces = filter(str.strip, re.split("[,;]", self.node.value))
            return [Section.parse(self.path, piece) for piece in pieces]
        return [self]

    def files(self) -> list[str]:
        """The value as one path or several, from this file's folder."""
        return [str(Path(self.path).resolve().parent / str(item.value).replace("\\", "/")) for item in self.items()]


def find_file(kind: Literal["recipe", "study"], given: str) -> str:
    """A file of the user's, or else one of ours, named as in quickstart or alfworld/grpo_1.5b."""
    if Path(given).is_file():
        return given
    files = (file for file in sorted(_FOLDERS[kind].glob("**/*.yaml")) if file.parent.name not in _NOT_NAMED)
    ours = {file.relative_to(_FOLDERS[kind]).as_posix().removesuffix(".yaml"): file for file in files}
    if (name := given.lower()) in ours:
        return str(ours[name])
    if given and not (name.endswith((".yaml", ".yml")) or "." in Path(given).name or given.startswith("/")):
        raise UsageError(f"There is no file or {kind} {given!r}.{suggestion(name, ours)} Ours are: {', '.join(ours)}.")
    return given


def read_yaml(path: str, extended_by: tuple[Path, ...] = ()) -> Section:
    if Path(path).resolve() in extended_by:
        raise UsageError(f"{path} extends itself.")
    try:
        return Section.parse(path, Path(path).read_bytes())
    except OSError as error:
        raise UsageError(f"The file {path!r} cannot be read: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError) as error:
        # The library's own message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        cause = f"{getattr(error, 'problem', '')}, at line {mark.line + 1}." if mark else " ".join(str(error).split())
        raise UsageError(f"{path} is not valid YAML in UTF-8. Mend this: {cause}") from None


def read_config(
    section: Section, actions: Mapping[str, argparse.Action], extended_by: tuple[Path, ...] = ()
) -> tuple[dict[str, Any], dict[str, str]]:
    """The options by name, and the environment variables that the `env` key sets, as in TRL.

    The key `extends` names files whose options come first.
    """
    path, chain = section.path, (*extended_by, Path(section.path).resolve())
    options: dict[str, Any] = {}
    variables: dict[str, str] = {}
    inherited: dict[str, Any] = {}
    for key, part in section.parts():
        name, value = re.sub("[- ]", "_", key.lower()), part.value
        if name == "env" and isinstance(value, dict):
            variables |= {str(variable): str(setting) for variable, setting in value.items()}
            continue
        if name == "extends":
            for base in part.files():
                its_options, its_variables = read_config(read_yaml(base, chain), actions, chain)
                inherited, variables = inherited | its_options, its_variables | variables
            continue
        action = actions.get(f"--{name}")
        if action is None or action.dest in ("help", "config") or name == f"no_{action.dest}":
            known = [option[2:] for option in actions if "-" not in option[2:]]
            raise UsageError(f"{path} has the unknown option {key}.{suggestion(name, known)}")
        if action.dest in options:
            raise UsageError(f"{path} sets {action.dest} twice. Keep one.")
        try:
            options[action.dest] = _converted(action, part)
        except (ValueError, TypeError, argparse.ArgumentTypeError) as error:
            raise UsageError(f"In {path}, {name} cannot be {hidden(value, name)!r}: {error}") from None
    return inherited | options, variables


def _converted(action: argparse.Action, part: Section) -> Any:
    node, value = part.node, part.value
    if value is None:
        if action.default is not None:
            raise ValueError("give it a value, or leave the line out.")
        return None
    if action.nargs == "+":
        items = (item for item in part.items() if item.value is not None)
        return [_scalar(action, item.node) if isinstance(item.node, yaml.ScalarNode) else item.value for item in items]
    if isinstance(node, yaml.ScalarNode):
        return _scalar(action, node)
    if action.type in (int, float) or action.nargs == "?":
        raise ValueError("it takes a single value.")
    return json.loads(json.dumps(value))


def _scalar(action: argparse.Action, node: yaml.ScalarNode) -> Any:
    """The text is converted as typed, since YAML reads `no` as false."""
    is_whole = action.type is int and node.tag.endswith("float") and float(node.value).is_integer()
    text = str(int(float(node.value))) if is_whole else node.value
    converted = action.type(text) if callable(action.type) else text
    if action.choices is not None and converted not in action.choices:
        raise ValueError(f"choose from {', '.join(map(str, action.choices))}.")
    return converted
