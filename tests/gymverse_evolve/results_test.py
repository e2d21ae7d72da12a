"""The manual reports what the published run holds, and the files of that run can be read."""

import json

import pytest

from envrl_trl.config.command_line import read_options
from tests.pages import ROOT


def test_the_manual_reports_each_round_and_each_arm():
    page = (ROOT / "docs/results/evolve.md").read_text()
    result = json.loads((ROOT / "studies/results/evolve.json").read_text())
    for one in result["rounds"]:
        counts = " | ".join(str(len(one[name])) for name in ("admitted", "retired", "rejected"))
        assert f"| {counts} | {sum(one['tokens'].values()):,} | {one['held_out']['success']:.1%} |" in page
    for seeds in result["arms"].values():
        ends = [seed["evaluations"]["360"] for seed in seeds.values()]
        assert " | ".join(", ".join(f"{100 * end[level]:g}" for end in ends) for level in ends[0]) in page


@pytest.mark.parametrize(("name", "rollouts"), [("start", 0), ("run", 360)])
def test_the_settings_are_accepted(name, rollouts):
    _, _, args = read_options(["--config", str(ROOT / f"studies/evolve/{name}.yaml")])
    assert args.num_rollouts == rollouts
