"""Turn the data arguments of `GRPOTrainer` into entries of `envs` and `eval_envs`."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import islice
from os import PathLike
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from trl import GRPOConfig

from envrl_trl.config import from_trl
from envrl_trl.config.options import EnvRLConfig
from envrl_trl.inference.loading import NO_HUB_KERNELS
from gymverse_envs import TaskSet, UsageError
from gymverse_envs.rollout import Entry, as_entries, with_rewards

Entries = Entry | Iterable[Entry] | None
_TEXTS_AT_ONCE = 8


class Settled(NamedTuple):
    envs: list[Entry]
    eval_envs: list[Entry]
    args: GRPOConfig


class DataSets(NamedTuple):
    train_dataset: Any = None
    eval_dataset: Any = None
    reward_funcs: Any = None
    reward_processing_classes: Any = None
    tools: Any = None

    def settle(self, model: str | PreTrainedModel, envs: Entries, eval_envs: Entries, args: GRPOConfig) -> Settled:
        """With a data set alone and no options, the defaults are TRL's."""
        has_data = self.train_dataset is not None
        if args is None and has_data and not envs:
            name = str(getattr(model, "name_or_path", model)).rstrip("/").rpartition("/")[2]
            args = GRPOConfig(f"{name}-GRPO", bf16=torch.cuda.is_available())
        args = EnvRLConfig() if args is None else args
        is_trls = isinstance(args, GRPOConfig) and not isinstance(args, EnvRLConfig)
        if not (isinstance(args, EnvRLConfig) or (is_trls and has_data)):
            raise UsageError(
                f"args must be an EnvRLConfig, or with train_dataset a GRPOConfig, not {type(args).__name__}."
            )
        shared: dict[str, Any] = {
            "reward_funcs": self._functions(args),
            "tools": self.tools,
            "reward_weights": args.reward_weights,
        }
        own: dict[str, Any] = {"max_tokens": args.max_completion_length} if is_trls else {}
        if is_trls and args.max_tool_calling_iterations is not None:
            own["max_turns"] = args.max_tool_calling_iterations + 1
        make: Callable[..., TaskSet] = partial(TaskSet, **shared | own, chat=not is_trls or bool(self.tools))
        trained = [make(_finite(self.train_dataset, args), name="train_dataset")] if has_data else []
        held_out = self.eval_dataset if isinstance(self.eval_dataset, Mapping) else {"eval_dataset": self.eval_dataset}
        evaluated = [make(rows, name=str(name)) for name, rows in held_out.items() if rows is not None]
        given = as_entries(envs or ()), as_entries(eval_envs or ())
        ours, ours_held_out = (with_rewards(entries, **shared) for entries in given)
        if (self.reward_funcs or self.tools) and not (trained or evaluated or (ours, ours_held_out) != given):
            raise UsageError("reward_funcs and tools are for a data set. Pass train_dataset, or a data file in envs.")
        if is_trls:
            args = from_trl.as_our_config(args, trained[0], evaluated)
        return Settled([*ours, *trained], [*ours_held_out, *evaluated], args)

    def _functions(self, args: GRPOConfig) -> list[Any]:
        functions, tokenizers = (
            list(given) if isinstance(given, list | tuple) else [given] * (given is not None)
            for given in (self.reward_funcs, self.reward_processing_classes)
        )
        tokenizers += [None] * len(functions)
        return [
            _reward_model(one, tokenizer, args)
            if isinstance(one, torch.nn.Module) or (isinstance(one, str) and ":" not in one and not one.endswith(".py"))
            else one
            for one, tokenizer in zip(functions, tokenizers, strict=False)
        ]


def _finite(rows: Any, args: GRPOConfig) -> Any:
    """Of a stream, as many rows as the run will play."""
    if isinstance(rows, str | PathLike) or hasattr(rows, "__len__"):
        return rows
    if isinstance(args, EnvRLConfig):
        episodes = 2 * args.num_rollouts * args.episodes_per_rollout  # groups without signal may be replaced
    elif args.max_steps > 0:
        episodes = from_trl.rollouts_for(args, args.max_steps) * from_trl.episodes_per_rollout(args)
    else:
        raise UsageError("This train_dataset has no length, so the run needs max_steps.")
    return list(islice(rows, max(1, episodes // args.num_generations)))


def _reward_model(
    given: Any, tokenizer: PreTrainedTokenizerBase | None, args: GRPOConfig
) -> Callable[..., list[float]]:
    """A classifier with one label, which reads the prompt and the completion."""
    trusts = {"trust_remote_code": args.trust_remote_code}
    try:
        model = given
        if isinstance(given, str):
            model = AutoModelForSequenceClassification.from_pretrained(given, num_labels=1, **trusts, **NO_HUB_KERNELS)
        tokenizer = tokenizer or AutoTokenizer.from_pretrained(model.config.name_or_path, **trusts)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"No reward model can be loaded from {given!r:.80}. A function is named as FILE.py:NAME."
        ) from error
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model.config.get_text_config().pad_token_id = tokenizer.pad_token_id
    model.eval().to(args.device)
    render = partial(tokenizer.apply_chat_template, tokenize=False, **args.chat_template_kwargs or {})

    @torch.inference_mode()
    def score(prompts: list[Any], completions: list[Any]) -> list[float]:
        whole = [prompt + completion for prompt, completion in zip(prompts, completions, strict=True)]
        texts, scores = [one if isinstance(one, str) else render(one) for one in whole], []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = texts[start : start + _TEXTS_AT_ONCE]
            batch = tokenizer(some, return_tensors="pt", padding=True, padding_side="right", add_special_tokens=False)
            scores += model(**batch.to(model.device)).logits[:, 0].tolist()
        return scores

    score.__name__ = model.config.name_or_path.rpartition("/")[2] or "reward_model"
    return score
