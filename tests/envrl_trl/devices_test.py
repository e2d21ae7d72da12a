"""What a GPU would show, as far as it can be seen without one: placement, memory, and refusals before weights load."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest
import torch
import transformers
from trl.trainer import grpo_trainer

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl import trainer as trainer_module
from envrl_trl.config import memory
from envrl_trl.config.cards import GIB, Card, card_named
from envrl_trl.distributed import sharding
from envrl_trl.inference.agent import Request
from envrl_trl.inference.engine import CollectiveSampler
from gymverse_envs import UsageError, evaluate
from gymverse_envs.cli.main import main
from tests.envrl_trl.conftest import HEADS, SMALL
from tests.envrl_trl.tiny import logged, make_model, make_tokenizer
from tests.toy_envs import Walk

QWEN = {"num_attention_heads": 12, "num_key_value_heads": 2, "num_hidden_layers": 28, "vocab_size": 151_936}
SIZES = {
    "1.5B": QWEN | {"hidden_size": 1536, "intermediate_size": 8960, "tie_word_embeddings": True},
    "7B": QWEN
    | {"hidden_size": 3584, "intermediate_size": 18_944, "num_attention_heads": 28, "num_key_value_heads": 4},
}


class Loading(Exception):
    pass


@pytest.fixture
def weightless(tmp_path):
    """A model's folder without its weights."""

    def weightless(size, kind="qwen2", architecture="Qwen2ForCausalLM", **tokenizer):
        transformers.AutoConfig.for_model(kind, **SIZES.get(size, {}), architectures=[architecture]).save_pretrained(
            tmp_path
        )
        make_tokenizer(**tokenizer).save_pretrained(tmp_path)
        return str(tmp_path)

    return weightless


@pytest.fixture
def loading(monkeypatch):
    def stop(*_, **options):
        raise Loading(options)

    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", stop)


def dry_run(capsys, model, flags):
    assert main(["train", "--model", model, "--envs", "GymVerse/Mastermind-v0", "--dry-run", *flags.split()]) == 0
    return capsys.readouterr().out


def test_one_process_never_spreads_a_model_over_its_gpus(build, tiny, loading, monkeypatch):
    monkeypatch.setattr("trl.trainer.utils.PartialState", lambda: type("State", (), {"device": torch.device("cuda")}))
    with pytest.raises(Loading, match="'device_map': None"):
        build()
    with pytest.raises(UsageError, match="accelerate launch"):
        build(model_init_kwargs={"device_map": "auto"})
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with pytest.raises(Loading, match=r"'device_map': \{'': 0\}"):
        evaluate(Walk, f"hf:{tiny}")


def test_no_kernels_are_sought_on_the_hub_unless_they_are_asked_for(build, tiny, tmp_path, monkeypatch):
    """On a GPU without a network, seeking them ends the run."""
    judge = transformers.AutoModelForSequenceClassification.from_pretrained(tiny, num_labels=1)
    for part in (judge, make_tokenizer()):
        part.save_pretrained(tmp_path / "judge")
    sought = []
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda model, **_: sought.append(model))
    build().train()
    evaluate(Walk, f"hf:{tiny}", episodes=1, max_turns=1)
    data = {"train_dataset": [{"prompt": "go"}], "reward_funcs": str(tmp_path / "judge")}
    EnvRLTrainer(tiny, args=EnvRLConfig(str(tmp_path / "judged"), **SMALL), **data)
    assert not sought
    assert [build(model_init_kwargs={"use_kernels": True}).model] == sought[:1]


@pytest.mark.parametrize("kind", ["llama", "mistral", "bloom"])
@pytest.mark.filterwarnings("ignore:This model trains one sequence")
def test_every_tensor_is_made_on_the_models_device(build, kind, monkeypatch):
    """A tensor whose device is not named lands on `meta`, which refuses to mix with the model's."""
    options = HEADS | {"beta": 0.1, "top_p": 0.9, "entropy_coef": 0.1, "top_entropy_quantile": 0.5, "num_iterations": 2}
    model = make_model(kind, **({"sliding_window": 9} if kind == "mistral" else {}))
    trainer = build(model=model, processing_class=make_tokenizer(), **options)
    step, apply = trainer.training_step, trainer._apply_gradient
    monkeypatch.setattr(trainer, "training_step", lambda *given: _on("meta", step, *given))
    monkeypatch.setattr(trainer, "_apply_gradient", lambda: _on("cpu", apply))  # torch's optimisers count on a CPU
    trainer.train()
    assert logged(trainer, "updates") == [8, 8]


def _on(device, function, *given):
    with torch.device(device):
        return function(*given)


def test_weights_are_sharded_before_vllm_takes_its_share(build, monkeypatch):
    events = []
    monkeypatch.setattr(trainer_module, "require_extra", lambda *_: None)
    monkeypatch.setattr(grpo_trainer, "VLLMGeneration", lambda **_: events.append("engine"))
    monkeypatch.setattr(sharding, "shard", lambda *_: events.append("shard"))
    monkeypatch.setattr("envrl_trl.compat.rollouts.Ranks", lambda *_: type("Two", (), {"size": 2}))
    build(use_vllm=True, shard_weights=True)
    assert events == ["shard", "engine"]


@pytest.mark.parametrize(
    "flags",
    ["--card A100-40", "--card 40GB --use_vllm", "--card RTX4090 --use_peft", "--card 24gb --use_vllm --use_peft"],
)
def test_the_defaults_fit_the_card(weightless, capsys, flags):
    said = dry_run(capsys, weightless("1.5B"), flags)
    assert re.search(r"weights +5\.8\n", said)
    assert "That fits." in said
    assert said.rstrip().endswith("Give your next action in <action></action> tags.<|end|><|start|>>")


@pytest.mark.parametrize(
    ("size", "flags", "advice", "more"),
    [
        ("1.5B", "--card 24GB --use_vllm", "It would fit with use_peft", "--use_peft"),
        ("7B", "--card 8xH100 --use_vllm", "It would fit with shard_weights", "--shard_weights"),
        ("7B", "--card L4", "use_peft and dtype=bfloat16", "--use_peft --dtype bfloat16"),
        ("7B", "--card 8GB", "Choose a smaller model", ""),
    ],
)
def test_the_advice_that_is_given_works(weightless, capsys, size, flags, advice, more):
    assert advice in dry_run(capsys, weightless(size), flags)
    assert ("That fits." in dry_run(capsys, weightless(size), f"{flags} {more}")) == bool(more)


def test_only_a_run_whose_weights_and_optimiser_cannot_fit_is_refused(build, weightless, loading, monkeypatch):
    monkeypatch.setattr(memory, "this_card", lambda args: Card("the card", 17 * GIB))
    with pytest.raises(
        UsageError, match=r"alone need 17\.3 GiB, and the card has 17\.0\. It would fit with .*use_peft"
    ):
        build(model=weightless("1.5B"))
    monkeypatch.setattr(memory, "this_card", lambda args: Card("the card", 18 * GIB))
    with pytest.warns(UserWarning, match="This run may need"), suppress(Loading):
        build(model=weightless("1.5B"))


def test_a_card_is_named_as_people_write_it():
    assert {card_named(name)[1:3] for name in ("8xH100", "8 x h100", "8X80GB", "8xA100_80GB")} == {(0.93 * 80 * GIB, 8)}
    with pytest.raises(UsageError, match="as in 24GB"):
        card_named("A100")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ({"kind": "t5", "architecture": "T5ForConditionalGeneration"}, {}, "no decoder-only language model"),
        ({"kind": "bert", "architecture": "BertForMaskedLM"}, {}, "Choose an instruction-tuned one"),
        ({"template": None}, {}, "has no chat template"),
        ({}, {"use_tools": True}, "its chat template has no tools"),
    ],
)
def test_what_cannot_be_trained_is_refused_before_any_weights_load(build, weightless, loading, model, options, message):
    with pytest.raises(UsageError, match=message):
        build(model=weightless("", **model), **options)


def test_processes_that_share_an_engine_get_their_own_replies():
    """Two engines of two processes each, as under tensor parallelism. The processes end at different turns."""
    barrier, board = threading.Barrier(4, timeout=60), [None] * 4
    engine = SimpleNamespace(sample=lambda requests: [(one.seed, len(requests)) for one in requests])

    def process(rank):
        def gather(item):
            board[rank] = item
            barrier.wait()
            seen = list(board)
            barrier.wait()
            return seen

        sampler = CollectiveSampler(engine, gather, rank, range(rank // 2 * 2, rank // 2 * 2 + 2))
        replies = [sampler.sample([Request((1,), f"{rank}/{turn}")]) for turn in range(rank)]
        sampler.serve_the_others()
        return [reply for (reply,) in replies]

    with ThreadPoolExecutor(4) as processes:
        assert list(processes.map(process, range(4))) == [
            [],
            [("1/0", 1)],
            [("2/0", 2), ("2/1", 2)],
            [("3/0", 2), ("3/1", 2), ("3/2", 1)],
        ]
