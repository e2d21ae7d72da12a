"""The examples of own-agents.md run, against a real server. Only the address, models and sizes are replaced."""

import json
import runpy
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import trl
import urllib3

from gymverse_envs.cli.main import main
from tests.benchmark_data import write_kitchen
from tests.envrl_trl.tiny import save_model
from tests.pages import ROOT, blocks
from tests.programs import needs
from tests.servers import gymverse, transformers_serving
from tests.tool_caller import save_tool_caller

PAGE = ROOT / "docs/guides/own-agents.md"
SMALL = {"use_cpu": True, "bf16": False, "max_steps": 1, "save_strategy": "no"}


@pytest.fixture
def examples(served, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda language: [block.replace("http://127.0.0.1:8000", served) for block in blocks(PAGE, language)]


@pytest.mark.filterwarnings("ignore:You are using 'environment_factory'")
def test_python(examples, tmp_path, monkeypatch):
    caller = save_tool_caller(tmp_path / "caller", [{"name": "guess", "arguments": {"code": "ab"}}])
    (demos,) = (block for block in examples("sh") if "demos" in block)
    assert main([*shlex.split(demos)[1:], "--episodes=2"]) == 0
    monkeypatch.setattr(trl, "GRPOConfig", partial(trl.GRPOConfig, max_tool_calling_iterations=1, **SMALL))
    monkeypatch.setattr(trl, "SFTConfig", partial(trl.SFTConfig, **SMALL))
    code = "\n".join(examples("python")).replace("my-model", caller).replace("Qwen/Qwen3-0.6B", caller)
    Path("page.py").write_text(code.replace("HuggingFaceTB/SmolLM2-135M-Instruct", save_model(tmp_path / "tiny")))
    with transformers_serving(caller, tmp_path) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        assert runpy.run_path("page.py")["info"]["action"] == "guess ab"


def test_commands(examples, tmp_path, monkeypatch):
    monkeypatch.setenv("ALFWORLD_DATA", str(tmp_path))
    write_kitchen(tmp_path, split="valid_unseen")
    for _, name, *argv in map(shlex.split, examples("sh")):
        if name == "eval":
            assert main([name, *argv]) == 0
        elif name != "demos":
            with gymverse(name, *([tmp_path] if name == "view" else argv)) as url:
                assert urllib3.request("GET", url).status == 200


def test_curl(examples):
    needs("bash", "curl", "jq")
    assert json.loads(subprocess.check_output(["bash", "-ec", *examples("console")]))["info"]["valid"]


def test_other_clients(examples):
    assert b"exact" in subprocess.check_output([ROOT / ".venv-openenv/bin/python", "-c", *examples("py")])
    (host,) = json.loads(*examples("json"))["mcpServers"].values()
    subprocess.run([Path(sys.executable).with_name(host["command"]), *host["args"]], input=b"", check=True)
