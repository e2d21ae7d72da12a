"""The gate: checks that an environment is safe to train on."""

from gymverse_verifiers.certificates import assert_certified
from gymverse_verifiers.gate import assert_verified, verify
from gymverse_verifiers.verdicts import Check, Reproduction, Verdict

__all__ = ["Check", "Reproduction", "Verdict", "assert_certified", "assert_verified", "verify"]
