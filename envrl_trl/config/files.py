"""Read a YAML file of options. Each value goes through the same conversion as its flag."""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gymverse_envs import UsageError
from gymverse_envs.core.errors import suggestion


class Section(NamedTuple):
    """Part of a YAML file, both as typed and as YAML reads it."""

    path: str
    node: yaml.Node | None
    value: Any

    def parts(self) -> list[tuple[str, "Section"]]:
        if not isinstance(self.node, yaml.MappingNode):
            where = "" if self.node is None else f", at line {self.node.start_mark.line + 1},"
            raise UsageError(f"{self.path}{where} must hold lines of the form `option: value`.")
        return [(str(key.value), Section(self.path, node, self.value.get(key.value))) for key, node in self.node.value]

    def files(self) -> list[str]:
        """The value as one path or several, from this file's folder."""
        names = self.value if isinstance(self.value, list) else [self.value]
        return [str(Path(self.path).resolve().parent / str(name)) for name in names]


def read_yaml(path: str, extended_by: tuple[Path, ...] = ()) -> Section:
    if Path(path).resolve() in extended_by:
        raise UsageError(f"{path} extends itself.")
    try:
        data = Path(path).read_bytes()
        return Section(path, yaml.compose(data, yaml.SafeLoader), yaml.safe_load(data))
    except OSError as error:
        raise UsageError(f"The file {path!r} cannot be read: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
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
        name, value = key.lower().replace("-", "_"), part.value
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
            options[action.dest] = _converted(action, part.node, value)
        except (ValueError, TypeError, argparse.ArgumentTypeError) as error:
            raise UsageError(f"In {path}, {name} cannot be {value!r}: {error}") from None
    return inherited | options, variables


def _converted(action: argparse.Action, node: Any, value: Any) -> Any:
    if value is None:
        if action.default is not None:
            raise ValueError("give it a value, or leave the line out.")
        return None
    if action.nargs == "+":
        items = zip(node.value, value, strict=True) if isinstance(value, list) else [(node, value)]
        return [_scalar(action, part) if isinstance(part, yaml.ScalarNode) else item for part, item in items]
    if isinstance(node, yaml.ScalarNode):
        return _scalar(action, node)
    if action.type in (int, float) or action.nargs == "?":
        raise ValueError("it takes a single value.")
    return json.loads(json.dumps(value))


def _scalar(action: argparse.Action, node: yaml.ScalarNode) -> Any:
    """The text is converted as typed, since YAML reads `no` as false and `1e-6` as text."""
    converted = action.type(node.value) if callable(action.type) else node.value
    if action.choices is not None and converted not in action.choices:
        raise ValueError(f"choose from {', '.join(map(str, action.choices))}.")
    return converted
