"""Packs: installed packages of environments, each listed in a manifest that is read without importing them."""

import json
import re
import warnings
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.resources import files

from gymverse_envs.core.errors import check_choice, describe
from gymverse_envs.core.task import Task

DOMAINS = ("tool", "game", "algo", "logic")
SPLITS = ("train", "test")
MANIFEST_FORMAT = 1


@dataclass(frozen=True)
class Listing:
    """One environment of a pack."""

    env_id: str
    namespace: str
    name: str
    domain: str
    split: str
    module: str

    def load(self) -> type[Task]:
        return getattr(import_module(self.module), self.name)


@cache
def installed() -> dict[str, Listing]:
    """Every installed environment, by id. A broken pack is left out with a warning."""
    listings: dict[str, Listing] = {}
    # Ours goes first, so that no other pack can take its ids.
    for pack in sorted(entry_points(group="gymverse.packs"), key=lambda pack: (pack.name != "gymverse", pack.name)):
        try:
            found = listings_in(pack.module, files(pack.module).joinpath("pack.json").read_bytes())
            if taken := {item.namespace for item in found} & {item.namespace for item in listings.values()}:
                raise ValueError(f"another pack already has the namespace {taken.pop()}")
        except Exception as error:
            warnings.warn(f"The environment pack {pack.name} was left out. {describe(error)}", stacklevel=2)
        else:
            listings.update((item.env_id, item) for item in found)
    return listings


def module_name(class_name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", class_name).lower()


def listings_in(package: str, content: bytes) -> list[Listing]:
    """From a package's pack.json."""
    manifest = json.loads(content)
    check_choice("The format of pack.json", manifest["format"], (MANIFEST_FORMAT,))
    namespace = manifest["namespace"]
    listings = []
    for entry in manifest["environments"]:
        name, domain, split = entry["name"], entry["domain"], entry["split"]
        check_choice("domain", domain, DOMAINS)
        check_choice("split", split, SPLITS)
        if not (name.isidentifier() and re.fullmatch(r"[\w-]+", namespace)):
            raise ValueError(f"{namespace}/{name} cannot be an id")
        file = entry.get("module") or module_name(name)
        env_id = f"{namespace}/{name}-v{int(entry.get('version', 0))}"
        listings.append(Listing(env_id, namespace, name, domain, split, f"{package}.{domain}.{file}"))
    return listings
