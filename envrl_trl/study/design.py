"""Read a study's YAML file: its arms and seeds, and what each scale makes of them."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envrl_trl.config.files import Section, read_config, read_yaml
from gymverse_envs import UsageError
from gymverse_envs.core import check_count, suggestion

Options = dict[str, Any]
Actions = Mapping[str, argparse.Action]


@dataclass
class Scale:
    options: Options = field(default_factory=dict)
    arms: dict[str, Options] = field(default_factory=dict)
    scratch: dict[str, int] = field(default_factory=dict)
    """The shape of the random model that is used where no model is named."""
    start: Options = field(default_factory=dict)
    """The options of a warm start that all arms share."""
    launch: str | None = None
    """A config file for `accelerate launch`."""


@dataclass
class Design:
    name: str
    seeds: list[int] = field(default_factory=list)
    baseline: str = ""
    arms: dict[str, Options] = field(default_factory=dict)
    scales: dict[str, Scale] = field(default_factory=dict)


def read_design(path: str, actions: Actions) -> Design:
    design = Design(Path(path).stem)
    _read_into(design, path, actions, ())
    for key in ("seeds", "baseline", "arms", "scales"):
        if not getattr(design, key):
            raise UsageError(f"{path} needs {key}.")
    for arm in (design.baseline, *(arm for scale in design.scales.values() for arm in scale.arms)):
        require_known(f"{path} has no arm", arm, list(design.arms))
    return design


def require_known(complaint: str, name: str, known: Sequence[str]) -> None:
    if name not in known:
        raise UsageError(f"{complaint} {name!r}.{suggestion(name, known)} Choose from: {', '.join(known)}.")


def checked_seeds(seeds: Sequence[Any]) -> list[int]:
    words = [word for seed in seeds for word in (seed.split() if isinstance(seed, str) else [seed])]
    listed = [check_count("A seed", int(word) if str(word).isdecimal() else word, 0, 2**32 - 1) for word in words]
    if len(set(listed)) < len(listed):
        raise UsageError(f"The seeds {listed} hold one twice, which would count one run as two.")
    return listed


def trainer_options(section: Section, actions: Actions) -> Options:
    if section.node is not None and section.value is None:
        return {}
    options, variables = read_config(section, actions)
    return options | ({"env": variables} if variables else {})


def _read_into(design: Design, path: str, actions: Actions, extended_by: tuple[Path, ...]) -> None:
    chain = (*extended_by, Path(path).resolve())
    parts = dict(_named(read_yaml(path, extended_by), ("extends", "seeds", "baseline", "arms", "scales")))
    for base in parts["extends"].files() if "extends" in parts else ():
        _read_into(design, base, actions, chain)
    if "seeds" in parts:
        design.seeds = checked_seeds([item.value for item in parts["seeds"].items()])
    if "baseline" in parts:
        design.baseline = str(getattr(parts["baseline"].node, "value", "")).lower()
    if "arms" in parts:
        _add_arms(design.arms, parts["arms"], actions)
    for name, section in _named(parts["scales"]) if "scales" in parts else ():
        _add_to_scale(design.scales.setdefault(name, Scale()), section, actions)


def _add_to_scale(scale: Scale, section: Section, actions: Actions) -> None:
    for key, part in _named(section, ("options", "arms", "scratch", "start", "launch")):
        if key == "arms":
            _add_arms(scale.arms, part, actions)
        elif key == "scratch":
            scale.scratch |= {name: check_count(name, size.value) for name, size in _named(part, ("width", "layers"))}
        elif key == "launch":
            scale.launch = None if part.value is None else read_yaml(part.files()[0]).path
        else:
            getattr(scale, key).update(trainer_options(part, actions))


def _add_arms(arms: dict[str, Options], section: Section, actions: Actions) -> None:
    for name, part in _named(section):
        arms.setdefault(name, {}).update(trainer_options(part, actions))


def _named(section: Section, known: Sequence[str] = ()) -> Iterator[tuple[str, Section]]:
    met = set()
    for key, part in section.parts():
        if known:
            require_known(f"{section.path} has the unknown key", key.lower(), known)
        if key.lower() in met:
            raise UsageError(f"{section.path} has {key} twice. Keep one.")
        met.add(key.lower())
        yield key.lower(), part
