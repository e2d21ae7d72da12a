"""The docs' examples run. Only the model, the data and the sizes of a training run are replaced."""

import dataclasses
import io
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from trl import GRPOConfig

import envrl_trl
import gymverse_evolve
from envrl_trl import EnvRLConfig
from envrl_trl.config.checks import HONOURED
from gymverse_envs import list_envs
from gymverse_envs.cli.main import main
from gymverse_evolve import EvolveOptions
from tests.benchmark_data import write_kitchen, write_quiz, write_shop
from tests.envrl_trl.tiny import save_model
from tests.pages import ROOT, blocks
from tests.programs import COMPILER, needs

PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/**/*.md")) - set(ROOT.glob("docs/gallery/*")))]
LINKING_PAGES = sorted(page for pattern in ("*.md", "docs/**/*.md", "examples/*/*.md") for page in ROOT.glob(pattern))
SERVERLESS_PAGES = [page for page in PAGES if page.name != "own-agents.md"]
MODELS = re.compile(r"Qwen/Qwen2\.5-1\.5B-Instruct|HuggingFaceTB/SmolLM2-135M-Instruct|(?<=hf:)runs/quickstart")
SMALL = {
    "num_rollouts": 1,
    "episodes_per_rollout": 2,
    "num_generations": 2,
    "max_completion_length": 2,
    "max_turns": 2,
    "eval_episodes": 1,
    "use_vllm": False,
}
PROGRAMS = {"benchmarks.md": [COMPILER], "synthesis.md": ["bwrap"], "grow-a-suite.md": ["bwrap"]}
EVOLVING = {"rounds": 1, "count": 1, "base_url": None, "batch": True, "token_budget": 0}
EXTRA_FLAGS = {
    "train": [f"--{name}={value}" for name, value in SMALL.items()],
    "evolve": [*(f"--{name}={value}" for name, value in (SMALL | {"num_rollouts": 4}).items()), "--rounds=1"],
    "eval": ["--max-tokens=2", "--episodes=2"],
    "verify": ["--seeds=1"],
    "difficulty": ["--episodes=2"],
}


@pytest.fixture
def shrink(page, tmp_path, monkeypatch):
    model = save_model(tmp_path / "tiny")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GYMVERSE_CACHE", str(tmp_path))
    for split in ("train", "valid_seen", "valid_unseen"):
        write_kitchen(tmp_path / "alfworld", split=split)
    write_shop(tmp_path / "webshop")
    write_quiz(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    small = SMALL | ({"num_rollouts": 4} if page.name == "grow-a-suite.md" else {})
    monkeypatch.setattr(envrl_trl, "EnvRLConfig", lambda **options: EnvRLConfig(**options | small), raising=False)
    monkeypatch.setattr(gymverse_evolve, "EvolveOptions", lambda **options: EvolveOptions(**options | EVOLVING))
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    return lambda text: MODELS.sub(model, text)


@pytest.mark.parametrize("page", [*SERVERLESS_PAGES, *sorted(ROOT.glob("examples/*.py"))], ids=lambda page: page.name)
def test_the_examples_run(page, shrink):
    needs(*PROGRAMS.get(page.name, ()))
    code = page.read_text() if page.suffix == ".py" else "\n".join(blocks(page, "python"))
    for block in blocks(page, "csv"):
        Path("tasks.csv").write_text(block)
        Path("rewards.py").write_text(blocks(page, "python")[0])
    Path("page.py").write_text(shrink(code))
    runpy.run_path("page.py", run_name="__main__")
    for block in blocks(page, "yaml"):
        Path("run.yaml").write_text(shrink(block))
    for line in shrink("".join(blocks(page, "sh"))).replace("\\\n", "").splitlines():
        program, *argv = shlex.split(line, comments=True) or [""]
        # Commands that need a server, an engine or its replies are run by their own tests.
        if program.endswith("gymverse") and not re.search(
            "openai:|vllm:|--base-url|--replies|gymverse (data|mcp|serve|view)", line
        ):
            assert main([*argv, *EXTRA_FLAGS.get(argv[0], [])]) == 0, line


def test_every_option_and_environment_is_documented():
    own = {item.name for item in dataclasses.fields(EnvRLConfig)} - {
        item.name for item in dataclasses.fields(GRPOConfig)
    }
    options = (ROOT / "docs/reference/options.md").read_text()
    assert [name for name in sorted(own | HONOURED) if f"`{name}`" not in options] == []
    index = (ROOT / "docs/gallery/README.md").read_text()
    assert [env_id for env_id in list_envs() if f"[{env_id[9:-3]}]" not in index] == []


def test_the_generated_pages_are_current():
    for page, text in runpy.run_path(ROOT / "docs/reference/generate.py")["pages"]().items():
        assert page.read_text() == text, "Run python docs/reference/generate.py"


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from headings. A repeated one gets a number."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    plain = [re.sub(r"\]\(.*?\)|[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{name}-{count}" if count else name for name in plain for count in range(plain.count(name))}


def broken_links(page):
    for link in re.findall(r"\]\(([^):]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", LINKING_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    (tmp_path / "other.md").write_text("# Does `it` learn?\n## Twice\n## Twice\n```sh\n# comment\n```\n")
    sound = ["other.md", "other.md#does-it-learn", "other.md#twice-1", "#own", "https://example.org/#any"]
    broken = ["gone.md", "other.md#own", "other.md#twice-2", "other.md#comment", "#twice"]
    (page := tmp_path / "page.md").write_text("# Own\n" + " ".join(f"[text]({link})" for link in sound + broken))
    assert list(broken_links(page)) == broken
