"""The `hf:` and `vllm:` agents of `gymverse eval`. Heavy imports wait until the extra is known to be there."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gymverse_envs import UsageError
from gymverse_envs.agents import AgentOptions
from gymverse_envs.core import describe, require_extra
from gymverse_envs.rollout import Agent, Trajectory, changed

if TYPE_CHECKING:
    from envrl_trl.inference.agent import Sampler
    from envrl_trl.inference.encoding import Encoder

_TEMPERATURE = 0.6
_TOKENS_PER_PASS = 1024
_TOKENS, _TOKENS_WITH_THOUGHTS = 512, 8192
_ENGINE_PROMPT_TOKENS = 24_576
_THOUGHT_MARKS = ("<think>", "[THINK]", "<|channel|>")
_MODEL_FILES = (
    *("*.safetensors", "pytorch_model*.bin", "adapter_model.bin", "*config.json"),
    *("tokenizer*", "chat_template*", "vocab.*", "merges.txt"),
)


def hf_agent(name: str, options: AgentOptions) -> Agent:
    require_extra("train", "The hf: agent", "torch", "trl")
    import torch
    from transformers import AutoModelForCausalLM

    from envrl_trl.inference.loading import NO_HUB_KERNELS
    from envrl_trl.inference.sampling import TransformersSampler

    encoder = _encoder(name, options)
    # Most CPUs run bfloat16 many times slower than float32.
    # On several GPUs it takes the first, since the sampler's cache cannot be spread.
    placement = {"dtype": "auto", "device_map": {"": 0}} if torch.cuda.is_available() else {"dtype": torch.float32}
    try:
        model = AutoModelForCausalLM.from_pretrained(name, **placement, **NO_HUB_KERNELS)
    except (OSError, ValueError) as error:
        raise UsageError(f"No language model can be loaded from {name!r}. {describe(error)[:300]}") from error
    encoder.also_stop_at(model.generation_config.eos_token_id)
    sampler = TransformersSampler(model=model, tokens_per_pass=_TOKENS_PER_PASS, **_sampling(encoder, options))
    return _agent(encoder, sampler, options, 32)


def vllm_agent(name: str, options: AgentOptions) -> Agent:
    require_extra("vllm", "The vllm: agent", "vllm", "trl")
    from vllm import LLM

    from envrl_trl.inference.engine import EngineSampler

    # vLLM wants room for one sequence of the longest, which for a model's whole context can be tens of GiB.
    prompt = changed(options.prompt, max_prompt_tokens=options.prompt.max_prompt_tokens or _ENGINE_PROMPT_TOKENS)
    encoder = _encoder(name, replace(options, prompt=prompt))
    longest = encoder.max_prompt_tokens + encoder.max_reply_tokens
    engine = LLM(model=name, max_model_len=longest, enable_prefix_caching=True)
    encoder.also_stop_at(engine.llm_engine.model_config.try_get_generation_config().get("eos_token_id"))
    return _agent(encoder, EngineSampler(engine=engine, **_sampling(encoder, options)), options, 256)


def files_of(name: str) -> list[Path]:
    """A model's own files and its base's. For one on the Hub, a file that names its commit stands for all."""
    if not (folder := Path(name)).is_dir():
        with suppress(Exception):  # loading it will say what is wrong
            from huggingface_hub import hf_hub_download

            return [Path(hf_hub_download(name, "config.json")).parents[2] / "refs" / "main"]
        return []
    adapter = folder / "adapter_config.json"
    base = json.loads(adapter.read_bytes()).get("base_model_name_or_path") if adapter.is_file() else None
    own = sorted({file for pattern in _MODEL_FILES for file in folder.glob(pattern) if file.is_file()})
    return own + (files_of(base) if base and base != name else [])


hf_agent.files_of = vllm_agent.files_of = files_of  # type: ignore[attr-defined]


def _encoder(name: str, options: AgentOptions) -> "Encoder":
    from envrl_trl.inference.encoding import Encoder
    from envrl_trl.inference.loading import base_of, context_length, load_config, load_tokenizer, require_language_model

    tokenizer, config = load_tokenizer(name), load_config(base_of(name))
    require_language_model(config, name)
    context, prompt = context_length(config), options.prompt
    can_think = any(mark in str(tokenizer.chat_template) for mark in _THOUGHT_MARKS)
    thinks = prompt.reasoning or (can_think and prompt.chat_template_kwargs.get("enable_thinking", True))
    usual = min(_TOKENS_WITH_THOUGHTS if thinks else _TOKENS, (context or 2**31) // 2)
    return Encoder(tokenizer, prompt, context, options.max_tokens or usual, options.task_sets)


def _sampling(encoder: "Encoder", options: AgentOptions) -> dict[str, Any]:
    temperature = _TEMPERATURE if options.temperature is None else options.temperature
    return {"stop_ids": encoder.stop_ids, "max_tokens": encoder.max_reply_tokens, "temperature": temperature}


def _agent(encoder: "Encoder", sampler: "Sampler", options: AgentOptions, concurrency: int) -> Agent:
    from envrl_trl.inference.agent import ModelAgent

    def seed_of(trajectory: Trajectory) -> str:
        episode = trajectory.episode
        return f"{options.seed}/{episode.name}/{episode.complexity}/{episode.attempt}"

    return ModelAgent(encoder, sampler, seed_of, concurrency)
