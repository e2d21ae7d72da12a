"""What `gymverse eval` adds to the time of an endpoint that takes 200 ms: python perf/eval_overhead.py

The whole command, from its start to its exit, plays Mastermind with 256 episodes at once and stores them. Then a bare
client sends the same endpoint as many requests, in the same chains and as many at once. The target is a ratio below
1.05. The endpoint runs in this process and the command in another, so it needs two idle cores.
"""

import argparse
import asyncio
import json
import re
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress

from gymverse_envs import read_episodes

DELAY, AT_ONCE, TARGET = 0.2, 256, 1.05
CALL = {"id": "call00001", "type": "function", "function": {"name": "guess", "arguments": '{"code": "abca"}'}}
COMPLETION = {
    "choices": [{"message": {"role": "assistant", "content": None, "tool_calls": [CALL]}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 300, "completion_tokens": 10},
}


def framed(first_line: str, body: object) -> bytes:
    text = json.dumps(body)
    return f"{first_line}\r\nContent-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()


async def receive(reader: asyncio.StreamReader) -> None:
    length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
    assert length
    await reader.readexactly(int(length[1]))


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    response = framed("HTTP/1.1 200 OK", COMPLETION)
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            await receive(reader)
            await asyncio.sleep(DELAY)
            writer.write(response)
    writer.close()


async def ask_barely(port: int, chains: Iterator[int]) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    request = framed("POST /v1/chat/completions HTTP/1.1", {"messages": []})
    for turns in chains:
        for _ in range(turns):
            writer.write(request)
            await receive(reader)
    writer.close()


async def evaluate(port: int, episodes: int) -> tuple[float, list[int]]:
    """The command's seconds, and each episode's turns."""
    with tempfile.TemporaryDirectory() as folder:
        argv = f"""-m gymverse_envs eval GymVerse/Mastermind-v0 --complexity 5 --tools --agent openai:mock
            --base-url http://127.0.0.1:{port}/v1 --episodes {episodes} --concurrency {AT_ONCE} --out""".split()
        start, pipe = time.perf_counter(), asyncio.subprocess.PIPE
        command = await asyncio.create_subprocess_exec(sys.executable, *argv, folder, stdout=pipe, stderr=pipe)
        _, complaints = await command.communicate()
        seconds = time.perf_counter() - start
        if command.returncode:
            sys.exit(complaints.decode())
        return seconds, [len(episode.steps) for episode in read_episodes(folder)]


async def main(episodes: int) -> None:
    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=4 * AT_ONCE)
    port = server.sockets[0].getsockname()[1]
    seconds, turns = await evaluate(port, episodes)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    start, chains = time.perf_counter(), iter(turns)
    await asyncio.gather(*(ask_barely(port, chains) for _ in range(AT_ONCE)))
    bare = time.perf_counter() - start
    spent, allowed = 1000 * (usage.ru_utime + usage.ru_stime) / sum(turns), 1000 * DELAY / AT_ONCE
    print(f"{len(turns):,} episodes, {sum(turns):,} requests, {AT_ONCE} at once")
    print(f"A bare client: {bare:.2f} s. gymverse eval: {seconds:.2f} s.")
    print(f"Processor time for each request, start-up included: {spent:.2f} ms. One is due every {allowed:.2f} ms.")
    print(f"Ratio: {seconds / bare:.3f}. The target of {TARGET} is {'met' if seconds / bare < TARGET else 'missed'}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=20 * AT_ONCE)
    asyncio.run(main(parser.parse_args().episodes))
