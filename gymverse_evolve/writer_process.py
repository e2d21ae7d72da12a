"""`gymverse synthesize` with its arguments on the standard input. It ends when that closes, with the trainer."""

import json
import os
import signal
import sys
import threading

from generated_envs.synthesis import synthesize
from gymverse_envs.cli import as_program


def _end_with_trainer() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    arguments = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_trainer, daemon=True).start()
    sys.exit(as_program(lambda _: synthesize(arguments)))
