"""The installable pack. A file that exists is the user's from then on, and only the manifest is ever added to."""

import os
import re
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from generated_envs.synthesis.candidates import Candidate
from generated_envs.synthesis.drafts import LINE_LENGTH, LINT_RULES, Draft
from gymverse_envs import UsageError
from gymverse_envs.core import (
    MANIFEST_FORMAT,
    installed,
    listings_in,
    module_name,
    read_record,
    write_record,
    write_whole,
)
from gymverse_verifiers import Check
from gymverse_verifiers.interface import Sample, Settings, write_certificate

# It does not require gymverse, since pip would look for that name on an index.
_PROJECT = """\
[build-system]
requires = ["setuptools>=68"]
build-backend = "setuptools.build_meta"

[project]
name = "{package}"
version = "0.1.0"
description = "Model-written environments for GymVerse"
requires-python = ">=3.11"

[project.entry-points."gymverse.packs"]
{package} = "{package}"

[tool.setuptools.package-data]
"*" = ["*.json"]

[tool.ruff]
line-length = {width}
src = []
lint.select = [{rules}]
"""

_README = """\
# {namespace}

Model-written environments, made by `gymverse synthesize`. Beside each lie its unit tests and its certificate, which
names the models that wrote and judged it.

Name this folder wherever GymVerse takes an environment, and its code runs in the sandbox:

```sh
gymverse eval . --agent solver
```

`pip install .` gives `gym.make` the ids, which have the form `{namespace}/Name-v0`. Read the code first, because an
installed pack runs outside the sandbox. `report.json` has the run's yield, rounds and tokens.
"""


def usual_namespace(out: Path) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", out.resolve().name))


class Pack:
    def __init__(self, out: Path, namespace: str) -> None:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9]{0,39}", namespace):
            raise UsageError(f"{namespace!r} cannot begin an id. Give --namespace a word of ASCII letters and digits.")
        self.out, self.namespace = out, namespace
        self.package = f"{module_name(namespace)}_envs"
        self._folder = out / "src" / self.package
        self._manifest = self._folder / "pack.json"

    def check_is_free(self) -> None:
        """An installed copy of this very pack is no obstacle."""
        owners = {
            item.module.partition(".")[0]
            for item in installed().values()
            if item.namespace.lower() == self.namespace.lower()
        }
        if owners - {self.package} or (not owners and not self._manifest.exists() and find_spec(self.package)):
            raise UsageError(
                f"The namespace {self.namespace} is taken by something installed. Give another --namespace."
            )

    def begin(self) -> None:
        rules = ", ".join(f'"{rule}"' for rule in LINT_RULES)
        _write_once(self.out / "pyproject.toml", _PROJECT.format(package=self.package, width=LINE_LENGTH, rules=rules))
        _write_once(self.out / "README.md", _README.format(namespace=self.namespace))
        _write_once(self._folder / "__init__.py", '"""Model-written environments for GymVerse."""\n')
        if not self._manifest.exists():
            write_record(self._manifest, MANIFEST_FORMAT, {"namespace": self.namespace, "environments": []})

    def env_id(self, candidate: Candidate) -> str:
        return f"{self.namespace}/{candidate.name}-v0"

    def file_of(self, candidate: Candidate) -> Path:
        return self._folder / candidate.domain / f"{module_name(candidate.name)}.py"

    def entries(self) -> dict[str, str]:
        """By id, how each of its environments is named to be played in the sandbox."""
        listings = listings_in(self.package, self._manifest.read_bytes()) if self._manifest.exists() else []
        return {listing.env_id: f"{os.path.abspath(self.out)}:{listing.name}" for listing in listings}

    def add(
        self,
        candidate: Candidate,
        draft: Draft,
        sample: Sample,
        settings: Settings,
        checks: Sequence[Check],
        origin: Mapping[str, Any],
    ) -> None:
        _write_once(self._folder / candidate.domain / "__init__.py", f'"""The {candidate.domain} domain."""\n')
        write_certificate(draft.write(self._folder / candidate.domain), sample, settings, checks, origin)
        manifest = read_record(self._manifest, MANIFEST_FORMAT)
        if candidate.name not in [entry["name"] for entry in manifest["environments"]]:
            manifest["environments"].append(
                {"name": candidate.name, "domain": candidate.domain, "split": candidate.split}
            )
            write_record(self._manifest, MANIFEST_FORMAT, manifest)


def _write_once(file: Path, text: str) -> None:
    if not file.exists():
        write_whole(file, text)
