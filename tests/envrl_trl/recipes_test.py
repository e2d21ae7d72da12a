"""Every recipe runs for one rollout. Only the model, the data, the sizes and vLLM are replaced."""

import json

import pytest
from accelerate.commands.config.config_args import load_config_from_file

from envrl_trl.config.command_line import read_options
from gymverse_envs import UsageError, read_episodes
from gymverse_envs.benchmarks.searchqa.questions import SPLITS
from gymverse_envs.cli.main import main
from tests.benchmark_data import ITEMS, QUESTIONS, item, write_kitchen, write_lines, write_shop
from tests.pages import ROOT

RECIPES = [path for path in sorted(ROOT.glob("recipes/**/*.yaml")) if path.parent.name not in ("common", "launch")]
WARM_STARTED = ("quickstart", "smollm2", "alfworld", "webshop")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, values = tmp_path_factory.mktemp("data"), list(map(str, range(23)))
    for split in ("train", "valid_seen", "valid_unseen"):
        write_kitchen(folder / "alfworld", split=split)
    write_shop(
        folder / "webshop", [item("B000000001", "Mug", Color=values, Size=[f"{one} ml" for one in values]), *ITEMS[1:]]
    )
    for name in (*SPLITS["train"], *SPLITS["test"]):
        write_lines(folder / "searchqa" / name, QUESTIONS)
    return folder


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: str(path.relative_to(ROOT / "recipes")))
def test_it_runs(recipe, tiny, data, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GYMVERSE_CACHE", str(data))
    sizes = f"""--model {tiny} --output_dir {tmp_path} --use_vllm false --num_rollouts 1 --episodes_per_rollout 2
        --num_generations 2 --max_turns 1 --max_completion_length 2 --eval_episodes 1 --json""".split()
    sizes += ["--warm_start_episodes=2"] if recipe.stem in WARM_STARTED else []
    monkeypatch.setattr("envrl_trl.runs.summary.Summary.save", lambda *_: None)  # drawing takes longer than the run
    assert main(["train", "--config", str(recipe), *sizes]) == 0
    assert json.loads(capsys.readouterr().out)["evaluations"][-1]["rollouts"] == 1
    assert [(len(episode.steps), episode.error) for episode in read_episodes(tmp_path)] == [(1, None)] * 2


def test_a_recipe_takes_what_it_extends_and_has_the_last_word(tmp_path):
    script, model, args = read_options(["--config", str(ROOT / "recipes/webshop/envrl_gigpo_7b.yaml")])
    assert (model.model_name_or_path, script.envs[0]["kwargs"]) == ("Qwen/Qwen2.5-7B-Instruct", {"reward": "sparse"})
    assert (args.sp_coef, args.steps_per_update, args.beta, args.learning_rate) == (0.1, 64, 0.01, 1e-6)
    (mine := tmp_path / "mine.yaml").write_text(f"beta: 0.5\nextends: {ROOT}/recipes/webshop/grpo_7b.yaml")
    assert read_options(["--config", str(mine)])[2].beta == 0.5
    mine.write_text("extends: mine.yaml")
    with pytest.raises(UsageError, match="extends itself"):
        read_options(["--config", str(mine)])


def test_the_papers_recipes_keep_the_papers_rules():
    for recipe in (path for path in RECIPES if path.stem not in (*WARM_STARTED, "lora_24gb")):
        args = read_options(["--config", str(recipe)])[2]
        assert (args.prompt_layout, args.require_signal, args.dynamics_limit) == ("window", False, 0)
        assert (args.sp_coef > 0 < args.id_coef) == (recipe.stem.startswith("envrl_") or recipe.stem == "searchqa")


def test_the_benchmarks_recipes_follow_verl_agent():
    for recipe in (path for path in RECIPES if path.parent.name != "recipes" or path.stem == "searchqa"):
        args = read_options(["--config", str(recipe)])[2]
        assert (args.reasoning, args.penalize, args.entropy_coef, args.delta) == (True, "malformed", 0.001, 3)
        assert (args.weight_decay, args.get_warmup_steps(150)) == (0.01, 15 * (recipe.stem == "searchqa"))
        assert (args.scale_rewards == "none") == (recipe.parent.name == "webshop" and "gigpo" in recipe.stem)


def test_eval_follows_a_recipes_protocol_and_a_flag_beats_it(endpoint, data, monkeypatch, capsys):
    monkeypatch.setenv("GYMVERSE_CACHE", str(data))
    recipe = ROOT / "recipes/alfworld/grpo_1.5b.yaml"
    assert main(f"eval --config {recipe} --agent openai:m --base-url {endpoint.url} --max-turns 4 --json".split()) == 0
    report, last = json.loads(capsys.readouterr().out), endpoint.requests[-1]
    assert [(row["env"], row["mean_turns"]) for row in report["results"]] == [("seen", 4), ("unseen", 4)]
    (message,) = last["messages"]
    assert (last["temperature"], last["max_tokens"], message["content"].count("Action: ")) == (0.4, 512, 2)
    assert "<think></think>" in message["content"]


def test_bfloat16_can_be_asked_for_on_any_machine():
    assert read_options(["--config", str(ROOT / "recipes/quickstart.yaml"), "--bf16"])[2].bf16


def test_accelerate_reads_the_launch_files():
    paths = (ROOT / f"recipes/launch/{name}.yaml" for name in ("one_gpu", "eight_gpus", "two_machines"))
    assert [load_config_from_file(str(path)).num_processes for path in paths] == [1, 8, 16]


def test_a_recipe_is_found_by_its_name_unless_a_file_has_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read_options(["--config", "WebShop/grpo_7b"])[1].model_name_or_path == "Qwen/Qwen2.5-7B-Instruct"
    with pytest.raises(UsageError, match="Did you mean quickstart"):
        read_options(["--config", "quikstart"])
    (tmp_path / "quickstart").write_text("model: mine\nenvs: [GymVerse/Logic-v0]")
    assert read_options(["--config", "quickstart"])[1].model_name_or_path == "mine"
