"""Load a model's files, with errors that say what to do."""

import json
import os
from pathlib import Path
from typing import Any

import transformers
from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import find_adapter_config_file

from envrl_trl.batching.logits import inner_model
from gymverse_envs import UsageError
from gymverse_envs.core import describe

NO_HUB_KERNELS: dict[str, Any] = {"use_kernels": False}
"""For every `from_pretrained`. On a GPU, Transformers would fetch code from the Hub, and fail without a network."""


def load_tokenizer(model: str, **options: Any) -> PreTrainedTokenizerBase:
    try:
        return AutoTokenizer.from_pretrained(model, **options)
    except Exception as error:
        where = "" if os.path.isdir(model) else ", and there is no such folder"
        raise UsageError(
            f"No tokenizer can be loaded from {model!r}{where}. "
            f"Name a model's folder or its id on the Hugging Face Hub. {describe(error)[:200]}"
        ) from error


def load_config(model: str, **options: Any) -> PreTrainedConfig:
    try:
        return AutoConfig.from_pretrained(model, **options)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"No model can be loaded from {model!r}. If it holds only an adapter, merge that into its base model. "
            + describe(error)[:200]
        ) from error


def require_language_model(config: PreTrainedConfig, name: str) -> None:
    """A class that Transformers does not have is the model's own, and is taken on trust."""
    architecture = getattr(transformers, (config.architectures or ["?"])[0], None)
    if config.is_encoder_decoder or (architecture is not None and not architecture.can_generate()):
        kind = (config.architectures or [config.model_type])[0]
        raise UsageError(
            f"{name or 'The model'} is no decoder-only language model, but a {kind}. "
            "Choose an instruction-tuned one, such as Qwen/Qwen2.5-1.5B-Instruct."
        )


def freeze_unread(model: PreTrainedModel) -> None:
    """A vision or audio tower never sees text. It would get no gradient, and DDP would wait for one."""
    if model.config.get_text_config() is not model.config:
        read = (inner_model(model).get_decoder(), model.get_input_embeddings(), model.get_output_embeddings())
        used = {id(weight) for part in read for weight in part.parameters()}
        for weight in model.parameters():
            weight.requires_grad_(weight.requires_grad and id(weight) in used)


def context_length(config: PreTrainedConfig) -> int | None:
    return getattr(config.get_text_config(), "max_position_embeddings", None)


def base_of(model: str) -> str:
    """The model whose config counts: an adapter has none of its own."""
    adapter = find_adapter_config_file(model)
    return json.loads(Path(adapter).read_bytes())["base_model_name_or_path"] if adapter else model
