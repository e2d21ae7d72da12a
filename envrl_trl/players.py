"""The `hf:` and `vllm:` agents of `gymverse eval`. Heavy imports wait until the extra is known to be there."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from gymverse_envs import UsageError
from gymverse_envs.agents.game import Game
from gymverse_envs.agents.players import PlayerOptions
from gymverse_envs.agents.rollouts import Player
from gymverse_envs.core.errors import describe, require_extra

_TEMPERATURE = 0.6
_TOKENS_PER_PASS = 1024


def hf_player(name: str, options: PlayerOptions) -> Player:
    require_extra("train", "The hf: agent", "torch", "trl")
    import torch
    from transformers import AutoModelForCausalLM

    from envrl_trl.encoding import Encoder, context_length, load_tokenizer, require_chat_template
    from envrl_trl.model_player import ModelPlayer
    from envrl_trl.sampling import ModelSampler

    tokenizer = load_tokenizer(name)
    require_chat_template(tokenizer)
    # Most CPUs run bfloat16 many times slower than float32.
    placement = {"dtype": "auto", "device_map": "auto"} if torch.cuda.is_available() else {"dtype": torch.float32}
    try:
        model = AutoModelForCausalLM.from_pretrained(name, **placement)
    except (OSError, ValueError) as error:
        raise UsageError(f"No language model can be loaded from {name!r}. {describe(error)[:300]}") from error
    encoder = Encoder(tokenizer, options.prompt, context_length(model.config), options.max_tokens)
    sampler = ModelSampler(
        model=model,
        stop_ids=_stop_ids(encoder.end_of_turn, tokenizer.eos_token_id, model.generation_config.eos_token_id),
        max_tokens=options.max_tokens,
        temperature=_temperature(options),
        tokens_per_pass=_TOKENS_PER_PASS,
    )
    return ModelPlayer(encoder, sampler, partial(_seed_of, options))


def vllm_player(name: str, options: PlayerOptions) -> Player:
    require_extra("vllm", "The vllm: agent", "vllm", "trl")
    from vllm import LLM, SamplingParams

    from envrl_trl.encoding import Encoder, context_length, load_config, load_tokenizer
    from envrl_trl.model_player import ModelPlayer
    from envrl_trl.packing import Tokens
    from envrl_trl.sampling import Completion

    tokenizer = load_tokenizer(name)
    context = context_length(load_config(name))
    encoder = Encoder(tokenizer, options.prompt, context, options.max_tokens)
    longest = encoder.max_prompt_tokens + options.max_tokens if context or options.prompt.max_prompt_tokens else None
    engine = LLM(model=name, max_model_len=longest, enable_prefix_caching=True, seed=options.seed)
    settings = SamplingParams(
        temperature=_temperature(options),
        max_tokens=options.max_tokens,
        stop_token_ids=[encoder.end_of_turn],
    )

    def sample(prompts: Sequence[Tokens], seeds: Sequence[str]) -> list[Completion]:
        outputs = engine.generate([{"prompt_token_ids": list(ids)} for ids in prompts], settings, use_tqdm=False)
        return [Completion(tuple(output.outputs[0].token_ids)) for output in outputs]

    return ModelPlayer(encoder, sample, partial(_seed_of, options), concurrency=256)


def _seed_of(options: PlayerOptions, game: Game) -> str:
    return f"{options.seed}/{game.episode.name}/{game.episode.complexity}/{game.episode.seed}"


def _temperature(options: PlayerOptions) -> float:
    return _TEMPERATURE if options.temperature is None else options.temperature


def _stop_ids(*given: Any) -> set[int]:
    return {token for ids in given for token in (ids if isinstance(ids, list) else [ids]) if token is not None}
