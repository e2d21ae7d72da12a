"""Whether a model gives its usual results on a prefix tree. Where that is not certain, it is not packed."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from transformers import PreTrainedModel

from envrl_trl.batching.attention import custom_attention, window_of
from envrl_trl.batching.logits import Scoring
from envrl_trl.batching.passes import Row, plan_passes

_PLAIN_LAYERS = {"full_attention", "sliding_attention"}
_MOST_ERROR = 0.1
"""As a share of the effect that another opening has. Rounding in bfloat16 stays well under it."""
_tried: WeakKeyDictionary[Any, dict[str, bool]] = WeakKeyDictionary()


def obstacle_to_packing(model: PreTrainedModel) -> str | None:
    """Why a tree would not give this model's usual results, if so. It runs the model, so all processes must call it."""
    config = model.config.get_text_config()
    if getattr(model, "_is_stateful", False) or set(getattr(config, "layer_types", None) or ()) - _PLAIN_LAYERS:
        return "not all of its layers are full or sliding attention"
    if depends_on_length(model):
        return "its position encoding depends on the longest row"
    if not model.is_backend_compatible() or config._attn_implementation not in ("sdpa", "eager", "flex_attention"):
        return "its attention takes no custom mask"
    is_plain = config._attn_implementation != "sdpa" or takes_our_attention(model)
    if not (is_plain and _once(model, config._attn_implementation, _agrees_on_a_tree)):
        return "its attention has parts of its own, which a tree would change"
    return None


def depends_on_length(model: PreTrainedModel) -> bool:
    """Whether later tokens change the results of earlier ones, so that not even a conversation's turns can merge."""
    rope = str(getattr(model.config.get_text_config(), "rope_parameters", None))
    return "dynamic" in rope or "longrope" in rope


def takes_our_attention(model: PreTrainedModel) -> bool:
    """Whether every layer hands its attention over whole, and says so if it slides."""
    config = model.config.get_text_config()
    caps_scores = config._attn_implementation != "sdpa" and getattr(config, "attn_logit_softcapping", None)
    return model._supports_sdpa and not caps_scores and _once(model, "ours", _hands_over)


def _once(model: PreTrainedModel, name: str, trial: Callable[[Any], bool]) -> bool:
    results = _tried.setdefault(model, {})
    if name not in results:
        was_training = model.training
        try:
            with torch.no_grad():
                results[name] = trial(model.eval())
        except Exception:  # whatever is wrong beyond packing shows in the first real pass
            results[name] = False
        finally:
            model.train(was_training)
    return results[name]


def _hands_over(model: PreTrainedModel) -> bool:
    windows = []

    def attention(layer: Any, query: Tensor, key: Tensor, value: Tensor, window: int | None, **_: Any) -> Tensor:
        windows.append(window)
        return query.new_zeros(*query.transpose(1, 2).shape[:-1], value.shape[-1])

    with custom_attention(model, attention):
        model(input_ids=torch.ones((1, 2), dtype=torch.long, device=model.device), use_cache=False)
    layers = model.config.get_text_config().num_hidden_layers
    return len(windows) >= layers and set(windows) - {None} == {window_of(model)} - {None}


def _agrees_on_a_tree(model: PreTrainedModel) -> bool:
    """Two branches end alike. In a tree, the later one must score as it does alone, and not as the other does."""
    vocabulary = model.config.get_text_config().vocab_size

    def text(*tokens: int) -> tuple[int, ...]:
        """A token past the vocabulary would leave a GPU unusable for the rest of the process."""
        return tuple(token % vocabulary for token in tokens)

    ending = text(*range(40, 52))
    openings = sorted(text(3, 4, *range(start, start + 12)) for start in (10, 23))  # as a tree orders them
    rows = [Row(opening, ending) for opening in openings]

    def scored(some: list[Row]) -> Tensor:
        ((one,),) = plan_passes(some, 100)
        with one.run(model, model, Scoring()) as scores:
            return scores.log_probs[-len(ending) :]

    other, alone, packed = scored(rows[:1]), scored(rows[1:]), scored(rows)
    return bool((packed - alone).abs().sum() <= _MOST_ERROR * (other - alone).abs().sum())
