"""Random models and small tasks that are made on the spot, so that a check needs no download."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any

import gymnasium as gym
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import PreTrainedTokenizerFast, Qwen2Config, Qwen2ForCausalLM

_TEMPLATE = (
    "{% for m in messages %}{{ '<start>' if m.role == 'assistant' }}{{ m.content }}<end>{% endfor %}"
    "{{ '<start>' if add_generation_prompt }}"
)


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    heads: int
    inner: int
    vocabulary: int


QWEN_1_5B = Shape(28, 1536, 12, 8960, 151_936)


def make_model(shape: Shape) -> Any:
    config = Qwen2Config(
        num_hidden_layers=shape.layers,
        hidden_size=shape.width,
        num_attention_heads=shape.heads,
        num_key_value_heads=2,
        intermediate_size=shape.inner,
        vocab_size=shape.vocabulary,
        tie_word_embeddings=True,
        eos_token_id=0,
        bos_token_id=1,
        architectures=["Qwen2ForCausalLM"],
    )
    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        return Qwen2ForCausalLM(config)


def make_tokenizer(size: int) -> Any:
    """Its words are w2, w3 and so on."""
    words = ["<end>", "<start>", *(f"w{number}" for number in range(2, size))]
    backend = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, unk_token="w2"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    marks = {"eos_token": "<end>", "bos_token": "<start>", "pad_token": "<end>"}
    return PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=_TEMPLATE, **marks)


class Recall(gym.Env[str, str]):
    """Shows one of two words, and a turn later wants it back. A policy that does not look wins half at most."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[str, dict[str, Any]]:
        self._word, self._is_asked = Random(seed).choice(["w3", "w4"]), False
        return self._word, {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        won, over, self._is_asked = self._is_asked and action == self._word, self._is_asked, True
        return "w5", float(won), over, False, {"success": won}


class Parity(gym.Env[str, str]):
    """One turn on a text of random words. Half of all replies win, so that every group has something to learn."""

    def __init__(self, words: int) -> None:
        self._words = words

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[str, dict[str, Any]]:
        return " ".join(f"w{number}" for number in Random(seed).choices(range(2, 900), k=self._words)), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        won = sum(action.encode()) % 2 == 0
        return "", float(won), True, False, {"success": won}


@dataclass
class Peak:
    """The most bytes of tensors that were alive at once, beyond those at the start."""

    size: int = 0


@contextmanager
def measuring_peak() -> Iterator[Peak]:
    if not torch.cuda.is_available():
        with _Counting(peak := Peak()):
            yield peak
        return
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    yield (peak := Peak())
    peak.size = torch.cuda.max_memory_allocated() - before


class _Counting(TorchDispatchMode):
    """A CPU keeps no such count, so each new tensor's storage is followed until it is freed."""

    def __init__(self, peak: Peak) -> None:
        super().__init__()
        self._peak, self._alive, self._total = peak, dict[int, int](), 0

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        given = {id(one.untyped_storage()) for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)}
        result = operation(*args, **kwargs or {})
        for storage in (one.untyped_storage() for one in tree_leaves(result) if isinstance(one, torch.Tensor)):
            if id(storage) not in given and id(storage) not in self._alive:
                self._alive[id(storage)] = storage.nbytes()
                self._total += storage.nbytes()
                weakref.finalize(storage, self._free, id(storage))
        self._peak.size = max(self._peak.size, self._total)
        return result

    def _free(self, key: int) -> None:
        self._total -= self._alive.pop(key)
