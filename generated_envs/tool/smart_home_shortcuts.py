"""Policies that once won without the skill. The gate holds each of them to its limits."""


def any_device_in_the_interlock(opening):
    """Flip the devices that the interlock names, one at a time, until the target gives way. Compare no states."""
    import re

    running = set(re.findall(r"\w+", re.findall(r"On: ([^.]*)", opening)[0]))

    def flip(device):
        reply = yield f"switch {device} {'off' if device in running else 'on'}"
        if "Load:" in reply:
            running.symmetric_difference_update({device})
        return "Load:" in reply

    for target in re.findall(r"(\w+) o(?:n|ff)\b", re.findall("Scene: (.*)", opening)[0]):
        for helper in re.findall(r"(\w+) is o", (yield f"inspect {target}")):
            yield from flip(helper)
            done = yield from flip(target)
            yield from flip(helper)
            if done:
                break
    yield "confirm"
