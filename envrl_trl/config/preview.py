"""What a run's options come to, without the run: `train --dry-run`, and `eval --config`."""

from typing import Any

from trl import ModelConfig, get_peft_config, get_quantization_config

from envrl_trl.config import EnvRLConfig, memory, setup
from envrl_trl.config.cards import card_named, this_card
from envrl_trl.config.command_line import ScriptOptions, read_options
from envrl_trl.inference.encoding import Encoder
from envrl_trl.runs.pool import first_level
from gymverse_envs import UsageError
from gymverse_envs.rollout import (
    TRAINING_SEEDS,
    EpisodeSpec,
    PromptTooLongError,
    Trajectory,
    distinct,
    load_entries,
    task_sets_of,
)


def dry_run(script: ScriptOptions, model: ModelConfig, given: EnvRLConfig) -> str:
    """It loads no weights, and writes nothing."""
    card, args = card_named(script.card) if script.card else None, setup.own_copy(given, bool(script.eval_envs))
    envs = script.data_sets().settle(None, script.envs, script.eval_envs, given).envs
    pools = distinct(load_entries(envs, raw_replies=args.raw_replies, step_timeout=args.step_timeout))
    made, tokenizer, context = setup.model_and_tokenizer(model.model_name_or_path, None, pools, args)
    prompt = setup.settle_prompt(script.own_prompt(), args)
    encoder = Encoder(tokenizer, prompt, context, args.max_completion_length, task_sets_of(pools))
    job = memory.Job.of(made, args, encoder, get_peft_config(model), get_quantization_config(model), card)
    first = Trajectory(EpisodeSpec(pools[0], TRAINING_SEEDS[0], first_level(pools[0], args)), prompt).start()
    if first.episode.error:
        raise UsageError(f"{pools[0].name} cannot start an episode. {first.episode.error}")
    try:
        shown = encoder.encode(first, [], None)
    except PromptTooLongError:
        raise UsageError(
            f"The first prompt is over {encoder.max_prompt_tokens} tokens. Raise max_prompt_tokens."
        ) from None
    heading = f"The first prompt of {pools[0].name}, in {len(shown.ids):,} tokens:"
    return "\n\n".join([memory.describe(job, card or this_card(args)), heading, shown.text])


def evaluation_arguments(recipe: str) -> dict[str, Any]:
    """The arguments with which `evaluate` plays as the recipe's own evaluations do, by the model that it trains."""
    script, _, args = read_options(["--config", recipe])
    trained, held_out, _ = script.data_sets().settle(None, script.envs, script.eval_envs, args)
    envs: list[Any] = held_out or trained
    for place, entry in enumerate([] if script.eval_envs else envs):
        (pool, *_), *_ = load_entries([entry], purpose="validation")
        if pool.is_benchmark:
            envs[place] = (entry if isinstance(entry, dict) else {"id": entry}) | {"kwargs": pool.kwargs}
    return {
        "envs": envs,
        "agent": f"hf:{args.output_dir}",
        "prompt": setup.settle_prompt(script.own_prompt(), args),
        "episodes": args.eval_episodes,
        "complexity": args.eval_complexity or (args.min_complexity if args.min_complexity > 1 else None),
        "temperature": args.eval_temperature,
        "max_tokens": args.max_completion_length,
        **{name: getattr(args, name) for name in ("max_turns", "raw_replies", "step_timeout")},
    }
