"""`gymverse train`, also `python -m envrl_trl.train`. Heavy imports wait until the extra is known to be there."""

import json
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envrl_trl.algorithms.planning import RolloutError
from gymverse_envs import UsageError
from gymverse_envs.adapters import is_data_file
from gymverse_envs.cli import as_program
from gymverse_envs.core import describe, redacted, require_extra
from gymverse_envs.evaluation import describe_setup
from gymverse_envs.rollout import as_entries, distinct

if TYPE_CHECKING:
    from trl import ModelConfig

    from envrl_trl.config import EnvRLConfig
    from envrl_trl.config.command_line import ScriptOptions
    from envrl_trl.runs.folder import OutputFolder
    from envrl_trl.runs.summary import Summary
    from envrl_trl.trainer import EnvRLTrainer


def run(argv: Sequence[str]) -> int:
    """Train a language model on environments."""
    require_extra("train", "Training", "torch", "trl", "peft", "matplotlib")
    from envrl_trl.config.command_line import read_options

    return run_with(*read_options(argv), drive=lambda trainer: trainer.train())


def run_with(
    script: "ScriptOptions", model: "ModelConfig", args: "EnvRLConfig", drive: Callable[["EnvRLTrainer"], object]
) -> int:
    """`drive` is given the trainer, and trains."""
    from envrl_trl.distributed.ranks import PeerError

    if script.dry_run:
        from envrl_trl.config.preview import dry_run

        with redirect_stdout(sys.stderr):
            text = dry_run(script, model, args)
        print(text)
        return 0
    try:
        with redirect_stdout(sys.stderr), warnings.catch_warnings(), _claiming_output(args, model.model_name_or_path):
            warnings.showwarning = _show_warning
            summary = _train(script, model, args, drive)
    except (RolloutError, PeerError) as error:
        print(f"gymverse: {error}", file=sys.stderr)
        return 1
    if args.process_index == 0:
        print(json.dumps(summary.to_dict(), indent=2) if script.json else summary)
    return 0


def protocol_of(recipe: str) -> dict[str, Any]:
    """For `gymverse eval --config`."""
    require_extra("train", "Reading a recipe", "torch", "trl", "peft")
    from envrl_trl.config.preview import evaluation_arguments

    return evaluation_arguments(recipe)


@contextmanager
def _claiming_output(args: "EnvRLConfig", model_name: str) -> Iterator[None]:
    """Refuse a folder before the model loads, and hold it until all is saved."""
    from envrl_trl.runs.folder import OutputFolder

    with ExitStack() as holding:
        if args.process_index == 0:
            folder = holding.enter_context(OutputFolder(args.output_dir, args.overwrite_output_dir).held())
            with warnings.catch_warnings(action="ignore"):  # the trainer gives them
                folder.check(args.resume_from_checkpoint, model_name)
        yield


def _train(
    script: "ScriptOptions", model: "ModelConfig", args: "EnvRLConfig", drive: Callable[["EnvRLTrainer"], object]
) -> "Summary":
    from transformers import PrinterCallback, ProgressCallback
    from trl import get_peft_config, get_quantization_config

    from envrl_trl.distributed.sharding import is_sharded
    from envrl_trl.runs.summary import Progress, Summary
    from envrl_trl.trainer import EnvRLTrainer

    try:
        quantization = get_quantization_config(model)
        trainer = EnvRLTrainer(
            model.model_name_or_path,
            script.envs,
            args,
            eval_envs=script.eval_envs,
            reward_funcs=script.reward_funcs,
            tools=script.tools,
            prompt=script.own_prompt(),
            callbacks=[Progress()] if args.process_index == 0 else [],
            peft_config=get_peft_config(model),
            quantization_config=quantization,
        )
    except UsageError:
        raise
    except (ValueError, ImportError, OSError) as error:  # how the libraries report a setting that cannot work
        raise UsageError(f"The trainer cannot be set up. {describe(error)}") from error
    trainer.remove_callback(PrinterCallback)
    trainer.remove_callback(ProgressCallback)
    drive(trainer)
    merges = model.use_peft and quantization is None  # a plain model is what vLLM and other tools load
    if merges and not is_sharded(trainer.model):
        trainer.model, merges = trainer.model.merge_and_unload(), False
    trainer.model.config.use_cache = True
    trainer.save_model()
    trainer.save_state()
    sampling = {"temperature": args.eval_temperature, "max_tokens": args.max_completion_length}
    setup = describe_setup("the policy", trainer.prompt, distinct(trainer._eval_entries), **sampling)
    summary = Summary(
        args.output_dir, trainer._run.evaluations, trainer.state.log_history, setup, _next_commands(script, args)
    )
    if args.process_index == 0:
        if merges:
            _merge_saved_adapter(trainer._output, args.model_init_kwargs)
        summary.save(trainer._output)
    return summary


def _next_commands(script: "ScriptOptions", args: "EnvRLConfig") -> list[list[str]]:
    """Play the model as it was evaluated, where plain flags can say how. Otherwise, look at its episodes."""
    program = sys.argv[0] if Path(sys.argv[0]).name == "gymverse" and not shutil.which("gymverse") else "gymverse"
    entry: Any = as_entries(script.eval_envs or script.envs or ())[0]
    entry = {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {"id": entry}
    own = entry.get("kwargs") or {}
    play = [program, "eval", entry["id"], "--agent", f"hf:{args.output_dir}"]
    play += ["--complexity", str(own["complexity"])] if "complexity" in own else []
    play += ["--max-tokens", str(args.max_completion_length)]
    play += ["--max-turns", str(args.max_turns)] if args.max_turns else []
    play += ["--reward-funcs", *script.reward_funcs] if script.reward_funcs and is_data_file(entry["id"]) else []
    play += ["--prompt", script.prompt] if script.prompt else []
    is_plain = (
        own.keys() <= {"complexity"} and "://" not in entry["id"] and not entry.get("raw_replies", args.raw_replies)
    )
    return [play] if is_plain and not (script.tools or args.reward_weights) else [[program, "view", args.output_dir]]


def _merge_saved_adapter(folder: "OutputFolder", loading: dict[str, Any]) -> None:
    """Sharded weights cannot be merged where they lie, so it is done on the CPU."""
    from peft import AutoPeftModelForCausalLM

    from envrl_trl.inference.loading import NO_HUB_KERNELS
    from envrl_trl.runs.ledger import drafting

    dtype = loading.get("dtype", "float32")
    adapted = AutoPeftModelForCausalLM.from_pretrained(folder.path, dtype=dtype, **NO_HUB_KERNELS)
    with drafting(folder.path) as draft:
        adapted.merge_and_unload().save_pretrained(draft)
        folder.add_model(draft, is_own_run=True)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {redacted(str(message))}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(as_program(run))
