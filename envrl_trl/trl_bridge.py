"""Every use of a name that TRL does not document as public. Check these when raising the version of TRL."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from trl.chat_template_utils import get_chat_template_end_of_turn_token_id

from envrl_trl.packing import Tokens
from envrl_trl.sampling import Completion
from envrl_trl.sharding import is_sharded, reshard
from envrl_trl.team import Team


def end_of_turn_id(tokenizer: Any) -> int:
    found = get_chat_template_end_of_turn_token_id(tokenizer)
    return tokenizer.eos_token_id if found is None else found


def stop_ids(trainer: Any) -> frozenset[int]:
    return frozenset(token for token in trainer.eos_token_ids if token is not None)


@contextmanager
def vllm_sampler(trainer: Any, temperature: float, team: Team) -> Iterator[Callable[..., list[Completion]]]:
    """Send the weights once, and keep the engine awake until the block ends.

    Left to itself in sleep mode, TRL puts the engine to sleep after every call and sends the weights again, which
    here would be on every turn. A server, or an engine over several GPUs, takes the prompts of all processes in one
    call, so a process whose episodes have ended keeps calling with none.
    """
    engine = trainer.vllm_generation
    sleeps = engine.mode == "colocate" and engine.enable_sleep_mode
    in_step = team if engine.mode == "server" or engine.tensor_parallel_size > 1 else Team()

    def sample(prompts: Sequence[Tokens], seeds: Sequence[str]) -> list[Completion]:
        in_step.gather(True)
        # One generation for each prompt: with more, server mode takes the prompts to be repeated.
        _, completions, log_probs, *_ = engine.generate([list(prompt) for prompt in prompts], None, 1)
        return [
            Completion(tuple(ids), tuple(float("nan") if value[0] is None else value[0] for value in values))
            for ids, values in zip(completions, log_probs, strict=True)
        ]

    if is_sharded(engine.model):  # TRL knows only of sharding that Accelerate has done
        engine._dist.fsdp_version = 2
        reshard(engine.model)
    engine.sync_weights()
    engine.temperature = temperature
    if sleeps:
        engine.llm.wake_up(tags=["kv_cache"])
        engine.enable_sleep_mode = False
    try:
        yield sample
        while any(in_step.gather(False)):
            engine.generate([], None, 1)
    finally:
        if sleeps:
            engine.enable_sleep_mode = True
            engine.llm.sleep(level=2)
            engine._llm_weights_sleeping = True
