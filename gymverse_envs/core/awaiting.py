"""Wait for the user's async functions from code that is not async."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Sequence
from functools import cache
from typing import Any

_starting = threading.Lock()


def results_of(answers: Sequence[Any]) -> list[Any]:
    """Each answer itself, or its result if it is awaitable. Those run side by side."""
    futures = {
        place: asyncio.run_coroutine_threadsafe(_awaited(answer), _loop())
        for place, answer in enumerate(answers)
        if inspect.isawaitable(answer)
    }
    return [futures[place].result() if place in futures else answer for place, answer in enumerate(answers)]


async def _awaited(answer: Awaitable[Any]) -> Any:
    return await answer


def _loop() -> asyncio.AbstractEventLoop:
    """One for the process, since an async client stays bound to the loop on which it was first used."""
    with _starting:
        return _running_loop()


@cache
def _running_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
