"""The trainer's options, from Python, flags and files."""

# A checkpoint's training_args.bin may name the class by this module.
from envrl_trl.config.options import EnvRLConfig

__all__ = ["EnvRLConfig"]
