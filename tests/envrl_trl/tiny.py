"""A random two-layer model with a tokenizer of single characters, made without any download."""

import string

import torch
from tokenizers import Tokenizer, decoders, models
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast, TrainerCallback

TEMPLATE = (
    "{% for m in messages %}<|start|>{{ '>' if m.role == 'assistant' }}{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>>{% endif %}"
)


def make_tokenizer(template=TEMPLATE, words=()):
    """`words` become single tokens too, so that their text can be sampled in two ways."""
    symbols = ["<|end|>", "<|start|>", "<|unknown|>", *string.printable[:95], "\n"]
    backend = Tokenizer(
        models.BPE({symbol: index for index, symbol in enumerate(symbols)}, [], unk_token="<|unknown|>")
    )
    backend.decoder = decoders.Fuse()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|end|>", bos_token="<|start|>", unk_token="<|unknown|>"
    )
    tokenizer.add_tokens(list(words))
    tokenizer.chat_template = template
    return tokenizer


def make_model(kind="llama", **changes):
    shape = {
        "vocab_size": 99,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "max_position_embeddings": 2048,
        "initializer_range": 0.1,
        "eos_token_id": 0,
        "bos_token_id": 1,
        "pad_token_id": None,
    }
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **shape | changes))


def save_model(folder, **changes):
    make_model(**changes).save_pretrained(folder)
    make_tokenizer().save_pretrained(folder)
    return str(folder)


def weights_of(model):
    return {name: weight.detach().clone() for name, weight in model.named_parameters()}


def logged(trainer, name):
    return [logs[name] for logs in trainer.state.log_history if name in logs]


def row_log_probs(model, prompt, target, temperature=1.0):
    """The plain way: one row, the model's own causal mask, all logits."""
    logits = model(input_ids=torch.tensor([[*prompt, *target]])).logits[0, len(prompt) - 1 : -1]
    return (logits / temperature).log_softmax(-1)[range(len(target)), list(target)]


class Watcher(TrainerCallback):
    """Keeps each rollout's trajectories, and the weights and the gradient at each update."""

    def __init__(self, trainer):
        self.rollouts, self.updates = [], []
        roll_out = trainer._roll_out
        trainer._roll_out = lambda *args: self.rollouts.append(roll_out(*args)) or self.rollouts[-1]
        trainer.add_callback(self)

    def on_pre_optimizer_step(self, args, state, control, model, **_):
        gradient = {name: weight.grad.clone() for name, weight in model.named_parameters() if weight.grad is not None}
        self.updates.append((state.global_step, weights_of(model), gradient))
