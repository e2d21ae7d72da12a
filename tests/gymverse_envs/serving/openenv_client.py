"""Run by OpenEnv's own Python: plays the episodes on standard input, and prints what the client saw."""

import json
import sys

from openenv import GenericEnvClient

seen = []
with GenericEnvClient(base_url=sys.argv[1]).sync() as client:
    for start, actions in json.load(sys.stdin):
        try:
            results = [client.reset(**start), *(client.step({"action": action}) for action in actions)]
            seen.append([[[one.observation["text"], one.done] for one in results], client.state()["step_count"]])
        except RuntimeError as error:
            seen.append(str(error))
print(json.dumps(seen))
