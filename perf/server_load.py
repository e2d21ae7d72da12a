"""A load test of `gymverse serve` on 127.0.0.1, beside an empty route of the same server: python perf/server_load.py

64 clients share 2,000 live episodes of all 64 environments. Every tenth step is sent twice, and every reply is compared
with the same episode played here. Each wave leaves its episodes to expire.
"""

import http.client
import json
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles
from typing import Any

import gymnasium as gym
import psutil

from gymverse_envs import list_envs

CLIENTS, EPISODES, TURNS, WAVES, IDLE_SECONDS = 64, 2000, 5, 5, 20

Script = tuple[dict[str, Any], list[tuple[str, str]]]
"""How an episode starts, and its actions with the observations that must come back."""


def serve() -> None:
    from gymverse_envs.serving import app, arena, catalogue, hosting

    served = app.make_app(arena.Arena(catalogue.offers_of(list_envs()), EPISODES, IDLE_SECONDS), None, False)
    served.post("/empty")(lambda: {})
    hosting.run(served, hosting.listen("127.0.0.1", 0, None), "Serving")


def script(seed: int) -> Script:
    start: dict[str, Any] = {"env_id": list_envs()[seed % 64], "seed": seed, "complexity": 5}
    env: Any = gym.make(start["env_id"], complexity=5).unwrapped
    env.reset(seed=seed)
    steps = []
    for _ in range(TURNS):
        action = env.sample_action()
        observation, _, terminated, truncated, _ = env.step(action)
        steps.append((action, observation))
        if terminated or truncated:
            break
    return start, steps


class Client:
    def __init__(self, address: str, scripts: list[Script]) -> None:
        self._connection, self._scripts = http.client.HTTPConnection(address, timeout=60), scripts
        self.waits: list[float] = []

    def send(self, method: str, path: str, body: object = None) -> Any:
        began = time.perf_counter()
        self._connection.request(method, path, json.dumps(body).encode())
        answer = self._connection.getresponse()
        data = answer.read()
        self.waits.append(time.perf_counter() - began)
        if answer.status >= 300:
            sys.exit(f"{path} gave {answer.status}: {data!r}")
        return json.loads(data)

    def start(self) -> None:
        self._keys = [self.send("POST", "/v1/episodes", start)["id"] for start, _ in self._scripts]

    def play(self) -> None:
        for turn in range(TURNS):
            for key, (start, steps) in zip(self._keys, self._scripts, strict=True):
                for action, observation in steps[turn : turn + 1] * (1 if (start["seed"] + turn) % 10 else 2):
                    reply = self.send("POST", f"/v1/episodes/{key}/step", {"action": action, "turn": turn})
                    if (reply["observation"], reply["info"]["turn"]) != (observation, turn + 1):
                        sys.exit(f"{start} went astray at turn {turn}.")

    def idle(self) -> None:
        for _ in range(len(self._scripts) * TURNS // 2):
            self.send("POST", "/empty", {"action": "guess abc", "turn": 0})


def all_at_once(clients: list[Client], work: Callable[[Client], None]) -> tuple[float, float]:
    """Requests a second, and the 99th percentile of their waits in milliseconds."""
    for client in clients:
        client.waits.clear()
    began = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as threads:
        list(threads.map(work, clients))
    waits = [wait for client in clients for wait in client.waits]
    return len(waits) / (time.perf_counter() - began), 1000 * quantiles(waits, n=100)[-1]


def main() -> None:
    scripts = [script(seed) for seed in range(EPISODES)]
    with subprocess.Popen([sys.executable, __file__, "serve"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            address = server.stderr.readline().split("http://")[1].split()[0]
            clients = [Client(address, scripts[first::CLIENTS]) for first in range(CLIENTS)]
            print("live  steps/s  p99 ms  empty/s  p99 ms  ratio  left  MB")
            for _ in range(WAVES):
                all_at_once(clients, Client.start)
                live = clients[0].send("GET", "/health")["episodes"]
                steps = all_at_once(clients, Client.play)
                expiry = time.monotonic() + IDLE_SECONDS + 1
                empty = all_at_once(clients, Client.idle)
                time.sleep(max(0, expiry - time.monotonic()))
                left = clients[0].send("GET", "/health")["episodes"]
                size = psutil.Process(server.pid).children()[0].memory_info().rss / 1e6
                rates = "{:7.0f}  {:6.0f}  {:7.0f}  {:6.0f}".format(*steps, *empty)
                print(f"{live:4}  {rates}  {steps[0] / empty[0]:5.2f}  {left:4}  {size:.0f}", flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    serve() if sys.argv[1:] else main()
