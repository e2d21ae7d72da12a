"""A pack's folder as environments: `PACK` for its members, or `PACK:Name` for one. They run in the gate's sandbox."""

from collections.abc import Callable
from os.path import expanduser, isdir
from pathlib import Path
from typing import Any

from gymverse_envs.core.errors import UsageError, check_choice, describe, suggestion
from gymverse_envs.core.packs import SPLITS, Listing, listings_in
from gymverse_envs.core.references import load_reference


def package_in(target: object) -> Path | None:
    """The folder that holds pack.json, if the target names a pack or one of its environments."""
    if not isinstance(target, str | Path) or "://" in str(target):
        return None
    for name in dict.fromkeys([str(target).strip(), str(target).strip().rpartition(":")[0]]):
        folder = Path(expanduser(name))
        manifests = [*folder.glob("src/*/pack.json"), *folder.glob("pack.json")] if name and isdir(folder) else []
        if len(manifests) > 1:
            raise UsageError(f"{name} holds {len(manifests)} packs. Name one, such as {manifests[0].parent}.")
        if manifests:
            return manifests[0].parent.resolve()
    return None


def not_a_pack(name: str) -> UsageError:
    """For a folder that was named as an environment. A pack often lies one step further down."""
    folder = Path(expanduser(name))
    inner = sorted({*folder.glob("*/pack.json"), *folder.glob("*/src/*/pack.json")})
    hint = f" Did you mean {folder / inner[0].relative_to(folder).parts[0]}?" if inner else ""
    return UsageError(f"{name} is a folder, but not a pack: it has no pack.json or src/NAME/pack.json.{hint}")


def members_of(target: str | Path, split: str | None) -> dict[str, Callable[..., Any]]:
    """By id. Unless a split is named, held-out environments are left out of a pack that has others."""
    package = package_in(target)
    assert package is not None
    try:
        listings = listings_in(package.name, package.joinpath("pack.json").read_bytes())
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{package / 'pack.json'} is not a pack's manifest. {describe(error)}") from None
    if isdir(expanduser(str(target).strip())):
        chosen = _of_split(listings, split)
    else:
        name = str(target).strip().rpartition(":")[2]
        if not (chosen := [one for one in listings if name.lower() in (one.name.lower(), one.env_id.lower())]):
            hint = suggestion(name, [one.name for one in listings])
            raise UsageError(f"The pack in {package} has no environment named {name}.{hint}")
    if not chosen:
        raise UsageError(f"The pack in {package} has no environments{f' in the split {split}' if split else ' yet'}.")
    factory_for = load_reference("gymverse_verifiers.isolation.pack_env:factory_for")
    return {listing.env_id: factory_for(package, listing) for listing in chosen}


def _of_split(listings: list[Listing], split: str | None) -> list[Listing]:
    check_choice("split", split, (*SPLITS, "all", None))
    split = split or ("train" if any(one.split == "train" for one in listings) else "all")
    return [one for one in listings if split in ("all", one.split)]
