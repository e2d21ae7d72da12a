"""Small environments in the style of other people's: none uses our base classes, and they fill `info` unevenly."""

import sys
import threading
import time
from contextlib import suppress
from random import Random

import gymnasium as gym
from gymnasium.spaces import Text


class Plain(gym.Env):
    """Wins on the action "yes". Its info is empty."""

    observation_space = action_space = Text(20)

    def __init__(self, heard=None):
        self.heard = [] if heard is None else heard

    def reset(self, *, seed=None):
        return "Say yes.", {}

    def step(self, action):
        self.heard.append(action)
        return "Done.", float(action == "yes"), True, False, {}


class Endless(Plain):
    def step(self, action):
        return "Go on.", 0.0, False, False, {}


class Fragile(Plain):
    """Raises on its second step for even seeds, or for all."""

    def __init__(self, always=False):
        self.always = always

    def reset(self, *, seed=None):
        self.breaks, self.turn = self.always or seed % 2 == 0, 0
        return "Say anything.", {}

    def step(self, action):
        self.turn += 1
        if self.breaks and self.turn == 2:
            raise OSError("the disk is on fire")
        return "More.", float(self.turn == 2), self.turn == 2, False, {"success": self.turn == 2}


class Walk(gym.Env):
    """Two to four turns among three rooms. Rooms, rewards and validity all hang on the reply, whatever it is."""

    def __init__(self, word="room", padding=0):
        self.word, self.padding = word, padding

    def reset(self, *, seed=None):
        self.seed, self.room, self.turn = seed, 0, 0
        task = f"Task {seed % 1000}."
        return f"{task} {self.word} 0", {"instructions": task, "admissible_actions": ("go a", "go b", "go c")}

    def step(self, action):
        number = sum(map(ord, action))
        self.turn += 1
        self.room = number % 3
        over = self.turn == 4 or (self.turn > 1 and number % 5 < 2)
        info = {
            "action": "" if number % 7 == 0 else f"go {'abc'[self.room]}",
            "valid": number % 7 > 1,
            "admissible_actions": ("go a", "go b", "go c"),
            "success": over and self.room == 1,
        }
        return f"{self.word} {self.room}" + " x" * self.padding, (number % 4) / 3, over, False, info

    def state_key(self):
        return self.room % 2


class Sign(gym.Env):
    """Shows a or b. A reply that starts with the same letter wins."""

    def reset(self, *, seed=None):
        self.letter = Random(seed).choice("ab")
        return f"Say {self.letter}", {}

    def step(self, action):
        won = action.startswith(self.letter)
        return "won" if won else "lost", float(won), True, False, {"success": won}


class Ladder(gym.Env):
    """Any reply wins up to level `reach`, and none above it."""

    def __init__(self, reach, complexity=1, **info):
        self.reach, self.level, self.info = reach, complexity, info

    def reset(self, *, seed=None, options=None):
        self.level = (options or {}).get("complexity", self.level)
        return f"Level {self.level}", {"complexity": self.level, **self.info}

    def step(self, action):
        won = self.level <= self.reach
        return "Over", 0.5 * won, True, False, {"success": won, "complexity": self.level}


class Leaky(Walk):
    """Repeats its secrets in what it shows, and in what it raises."""

    def __init__(self, fails=False, **arguments):
        super().__init__(word=str(arguments))
        self.fails = fails

    def step(self, action):
        if self.fails:
            raise RuntimeError(f"refused {self.word}")
        return super().step(action)


class Stuck(Plain):
    """Waits on a thread that the interpreter would join, and swallows the interrupt."""

    def __init__(self, waits_on_io=False):
        super().__init__()
        self.metadata = {"waits_on_io": waits_on_io}

    def step(self, action):
        threading.Thread(target=time.sleep, args=(600,), daemon=False).start()
        print("stuck", file=sys.stderr, flush=True)
        while True:
            with suppress(KeyboardInterrupt):
                time.sleep(600)
