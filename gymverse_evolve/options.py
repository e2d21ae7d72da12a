"""The options of the loop, for Python and for the command line alike."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from generated_envs.synthesis import MOST_CANDIDATES, MOST_REPAIRS, read_topics
from gymverse_envs import UsageError
from gymverse_envs.core import check_count
from gymverse_verifiers.interface import CERTIFICATE_SEEDS, DEFAULT_EMBEDDER


def _option(default: Any, meaning: str, **flag: Any) -> Any:
    return field(default=default, metadata={"help": meaning, **flag})


def _number(default: int | None, meaning: str) -> Any:
    return _option(default, meaning, type=int, metavar="N")


@dataclass(frozen=True, kw_only=True)
class EvolveOptions:
    writer: str = field(metadata={"help": "the model that writes environments", "metavar": "MODEL", "required": True})
    judge: str | None = _option(
        None, "the model that judges them and tries to cheat in them (default: the writer)", metavar="MODEL"
    )
    base_url: str | None = _option(
        None, "an OpenAI-compatible endpoint; its key is read from OPENAI_API_KEY", metavar="URL"
    )
    batch: bool = _option(False, "write the requests to a Batch file, and stop for the replies", action="store_true")
    replies: Sequence[str | os.PathLike[str]] = _option((), "Batch output files", nargs="+", metavar="FILE")
    rounds: int = _number(5, "how often new environments are written; the rounds share num_rollouts evenly")
    count: int = _number(8, "environments to try in each round")
    advice: str = _option("", "what the writer should know of your agent or your aim", metavar="TEXT")
    token_budget: int | None = _number(None, "ask nothing new once the replies of the whole run have cost this many")
    time_limit: float = _option(
        7200, "training waits for the writer until this long after a round's start", type=float, metavar="SECONDS"
    )
    max_tokens: int | None = _number(None, "the most tokens in one reply (default: the endpoint's own)")
    repairs: int = _number(3, "repairs allowed for a concept, and as many for its code")
    gate_seeds: int = _number(CERTIFICATE_SEEDS, "the gate's seeds for each level; a certificate needs 200")
    gate_jobs: int | None = _number(None, "environments before the gate at once (default: one for each core)")
    embedder: str = _option(DEFAULT_EMBEDDER, "the model that helps to find copies", metavar="MODEL")
    namespace: str = _option("Evolved", "what the new environments' ids begin with", metavar="NAME")

    def __post_init__(self) -> None:
        if not (isinstance(self.writer, str) and self.writer.strip()):
            raise UsageError("Name the model that writes, as writer.")
        check_count("rounds", self.rounds, most=MOST_CANDIDATES)
        check_count("count", self.count, most=MOST_CANDIDATES // self.rounds)
        check_count("repairs", self.repairs, least=0, most=MOST_REPAIRS)
        check_count("gate_seeds", self.gate_seeds)
        for name, least in (("token_budget", 0), ("max_tokens", 1), ("gate_jobs", 1)):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), least)
        if not 0 < self.time_limit <= math.inf:
            raise UsageError(f"time_limit must be a number of seconds above 0, not {self.time_limit!r}.")
        if isinstance(self.replies, str | os.PathLike):
            raise UsageError("replies must be a list of files.")
        read_topics([self.advice])
