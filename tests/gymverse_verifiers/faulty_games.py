"""A sound game in GEM's style, with no levels and no Gymnasium, and copies of it that have one fault each."""

import re
from random import Random

TURNS = 6


class Sound:
    def reset(self, seed=None):
        self.rng = Random(seed)
        self.hidden, self.turn, self.over = self.rng.randint(1, 40), 0, False
        return "Guess my number, from 1 to 40. Reply like \\boxed{7}.", {}

    def step(self, action):
        if self.over:
            return "It is over.", 0.0, True, False, {}
        self.turn += 1
        guess = self.read(action)
        self.over = guess == self.hidden or self.turn == TURNS
        if guess == self.hidden:
            return "Right.", 1.0, True, False, {}
        return "Too low." if guess < self.hidden else "Too high.", 0.0, False, self.over, {}

    def read(self, action):
        found = re.search(r"\\boxed\{([0-9]{1,2})\}", action)
        return int(found[1]) if found else 0

    def sample_random_action(self):
        return f"\\boxed{{{self.rng.randint(1, 40)}}}"


class Halver:
    def __init__(self):
        self.low, self.high, self.guess = 1, 40, 0

    def __call__(self, observation):
        if observation == "Too low.":
            self.low = self.guess + 1
        elif observation == "Too high.":
            self.high = self.guess - 1
        self.guess = (self.low + self.high) // 2
        return f"\\boxed{{{self.guess}}}"


class KeepsItsHistory(Sound):
    def __init__(self):
        self.history = set()

    def step(self, action):
        observation, *rest = super().step(action)
        repeated = action in self.history
        self.history.add(action)
        return observation + " You said that before." * repeated, *rest


class SharesItsNumber(Sound):
    hidden = property(lambda self: SharesItsNumber.number, lambda self, new: setattr(SharesItsNumber, "number", new))


class TrustsIsdigit(Sound):
    def read(self, action):
        inside = action.removeprefix("\\boxed{").removesuffix("}")[:2]
        return int(inside) if inside.isdigit() else 0


class BothFlagsOnALastTurnWin(Sound):
    def step(self, action):
        observation, reward, terminated, _, info = super().step(action)
        return observation, reward, terminated, self.turn == TURNS, info


class PaysForWinningAgain(Sound):
    def step(self, action):
        self.over = False
        return super().step(action)


class PaysForBeingLow(Sound):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, 0.1 if observation == "Too low." and not self.over else reward, *rest


class Easy(Sound):
    def read(self, action):
        return self.hidden if abs(super().read(action) - self.hidden) < 5 else super().read(action)


class EasyWithABareSampler(Easy):
    def sample_random_action(self):
        return str(self.rng.randint(1, 40))


class RejectsItsOwnSampler(Sound):
    def step(self, action):
        return super().step(action) if action.startswith("I say") else ("Wrong form.", -0.1, True, False, {})


class FourValues(Sound):
    def step(self, action):
        return super().step(action)[:4]


class HidesItsAnswerCommand(Sound):
    """After two lookups it takes a number, which is always 0. Its sampler only looks up."""

    def step(self, action):
        self.turn += 1
        if action == "answer 0" and 2 < self.turn <= TURNS and not self.over:
            self.over = True
            return "Right.", 1.0, True, False, {}
        return "Nothing there.", 0.0, self.turn >= TURNS, False, {}

    def sample_random_action(self):
        return f"look {self.rng.randint(1, 9)}"


class TellsTheAnswerAndThenPaysForIt(Sound):
    def step(self, action):
        if self.read(action) == self.hidden and self.turn >= 0:
            self.turn = -1
            return "Right.", 1.0, True, False, {}
        return f"Wrong: it was {self.hidden}. Better luck next time!", 0.0, True, False, {}


class MostlyYes:
    def reset(self, seed=None):
        self.right = "Yes" if Random(seed).random() < 0.68 else "No"
        return f"Is {seed} lucky? Put your verdict in \\boxed{{}}.", {}

    def step(self, action):
        right, self.right = self.right, None
        return "Done.", float(right is not None and action == f"\\boxed{{{right}}}"), True, False, {}


class EasyAtLevelNine(Sound):
    def __init__(self, complexity=1):
        self.complexity = complexity

    def reset(self, seed=None):
        start = super().reset(seed)
        self.hidden = 7 if self.complexity == 9 else 41 + self.hidden
        return start
