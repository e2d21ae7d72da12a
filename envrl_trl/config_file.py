"""Read a YAML file of options. Each value goes through the same conversion as its flag."""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from gymverse_envs import UsageError
from gymverse_envs.core.errors import suggestion


def read_config(
    path: str, actions: Mapping[str, argparse.Action], extended_by: tuple[Path, ...] = ()
) -> tuple[dict[str, Any], dict[str, str]]:
    """The options by name, and the environment variables that the file's `env` key sets, as in TRL.

    The key `extends` names files, from this one's folder, whose options come first.
    """
    if (place := Path(path).resolve()) in extended_by:
        raise UsageError(f"{path} extends itself.")
    try:
        data = Path(path).read_bytes()
        tree, values = yaml.compose(data, yaml.SafeLoader), yaml.safe_load(data)
    except OSError as error:
        raise UsageError(f"The config file {path!r} cannot be read: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise UsageError(f"{path} is not valid YAML in UTF-8. Mend this: {cause}") from None
    if tree is None or not isinstance(values, dict):
        raise UsageError(f"{path} must hold lines of the form `option: value`.")
    options: dict[str, Any] = {}
    variables: dict[str, str] = {}
    inherited: dict[str, Any] = {}
    for key, node in tree.value:
        name, value = str(key.value).lower().replace("-", "_"), values.get(key.value)
        if name == "env" and isinstance(value, dict):
            variables |= {str(variable): str(setting) for variable, setting in value.items()}
            continue
        if name == "extends":
            for base in value if isinstance(value, list) else [value]:
                its_options, its_variables = read_config(str(place.parent / str(base)), actions, (*extended_by, place))
                inherited, variables = inherited | its_options, its_variables | variables
            continue
        action = actions.get(f"--{name}")
        if action is None or action.dest in ("help", "config") or name == f"no_{action.dest}":
            known = [option[2:] for option in actions if "-" not in option[2:]]
            raise UsageError(f"{path} has the unknown option {key.value}.{suggestion(name, known)}")
        if action.dest in options:
            raise UsageError(f"{path} sets {action.dest} twice. Keep one.")
        try:
            options[action.dest] = _converted(action, node, value)
        except (ValueError, TypeError, argparse.ArgumentTypeError) as error:
            raise UsageError(f"In {path}, {name} cannot be {value!r}: {error}") from None
    return inherited | options, variables


def _converted(action: argparse.Action, node: yaml.Node, value: Any) -> Any:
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
