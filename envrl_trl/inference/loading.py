"""Load a model's files, with errors that say what to do."""

import json
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer
from transformers.utils import find_adapter_config_file

from gymverse_envs import UsageError
from gymverse_envs.core.errors import describe


def load_tokenizer(model: str, **options: Any) -> Any:
    try:
        return AutoTokenizer.from_pretrained(model, **options)
    except Exception as error:
        raise UsageError(
            f"No tokenizer can be loaded from {model!r}. Name a model's folder or its id on the Hugging Face Hub. "
            + describe(error)[:200]
        ) from error


def load_config(model: str, **options: Any) -> Any:
    try:
        return AutoConfig.from_pretrained(model, **options)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"No model can be loaded from {model!r}. If it holds only an adapter, merge that into its base model. "
            + describe(error)[:200]
        ) from error


def context_length(config: Any) -> int | None:
    return getattr(config.get_text_config(), "max_position_embeddings", None)


def base_of(model: str) -> str:
    """The model whose config counts: an adapter has none of its own."""
    adapter = find_adapter_config_file(model)
    return json.loads(Path(adapter).read_bytes())["base_model_name_or_path"] if adapter else model
