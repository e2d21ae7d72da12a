"""A space of any text.

Gymnasium's `Text` holds only a fixed alphabet, and through `AsyncVectorEnv`'s shared memory it returns the text that
the buffer held at start-up. This subclass takes every string, and its reader stays live.
"""

import ctypes
import multiprocessing
import string
from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory

_SHARED_BYTES = 1 << 20
_SAMPLE_LENGTH = 40


class AnyText(Text):
    """Contains every `str`. The alphabet and the length limit apply only to `sample`."""

    def __init__(self) -> None:
        super().__init__(_SAMPLE_LENGTH, min_length=0, charset=string.ascii_lowercase + string.digits + " ")

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "AnyText()"


class _SharedTexts(Sequence[str]):
    """One slot of shared memory per environment. A deep copy, which the vector environment returns, is a tuple."""

    def __init__(self, count: int, context: Any) -> None:
        self._lengths = context.RawArray(ctypes.c_int, count)
        self._slots = [context.RawArray(ctypes.c_char, _SHARED_BYTES) for _ in range(count)]

    def write(self, index: int, text: str) -> None:
        data = text.encode(errors="surrogatepass")
        if len(data) > _SHARED_BYTES:
            raise ValueError(f"An observation is over {_SHARED_BYTES:,} bytes. Pass shared_memory=False.")
        self._slots[index][: len(data)] = data
        self._lengths[index] = len(data)

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        return self._slots[index][: self._lengths[index]].decode(errors="surrogatepass")

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        return tuple(self)


@create_shared_memory.register(AnyText)
def _create(space: AnyText, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return _SharedTexts(n, ctx)


@read_from_shared_memory.register(AnyText)
def _read(space: AnyText, shared_memory: _SharedTexts, n: int = 1) -> Any:
    return shared_memory


@write_to_shared_memory.register(AnyText)
def _write(space: AnyText, index: int, value: str, shared_memory: _SharedTexts) -> None:
    shared_memory.write(index, value)
