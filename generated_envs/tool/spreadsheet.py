"""Spreadsheet: tell inherited errors from local ones, and rebuild formulas from numeric evidence.

A fault is kept only if auditing the total, and then the operands of every wrong cell, reaches all faults and leaves
exactly one repair that fits each. The budget covers those audits and the repairs, so every instance can be won.
Above level 10, formulas are long and a faulty one has several slips, which makes each repair a subset-sum search.
"""

import re
from collections.abc import Callable, Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, Verbatim, command
from gymverse_envs.toolkit import steps_from

Term = tuple[str, int]  # a cell and its sign
Formula = list[Term]  # sorted
TOTAL = "total"


def read_formula(text: str) -> Formula:
    return sorted((cell, -1 if sign == "-" else 1) for sign, cell in re.findall(r"([+-]?) *([a-z][0-9]+)", text))


def write_formula(formula: Formula) -> str:
    return "".join(f" {'+' if sign > 0 else '-'} {cell}" for cell, sign in formula).removeprefix(" + ").strip()


def value_of(formula: Formula, values: dict[str, int]) -> int:
    return sum(sign * values[cell] for cell, sign in formula)


def slips(formula: Formula, values: dict[str, int], steps: tuple[int, ...] = (0, -1, 1)) -> list[Formula]:
    """The formulas that are one slip away. A step moves a reference by that many rows, and step 0 flips its sign."""
    found = []
    for index, (cell, sign) in enumerate(formula):
        rest = formula[:index] + formula[index + 1 :]
        for step in steps:
            moved = f"{cell[0]}{int(cell[1:]) + step}"
            if moved in values and moved not in dict(rest):
                found.append(sorted([*rest, (moved, sign if step else -sign)]))
    return found


def sums_of(choices: list[dict[Term, int]]) -> list[int]:
    sums = [0]
    for choice in choices:
        sums = [earlier + amount for amount in choice.values() for earlier in sums]
    return sums


def terms_with_sum(choices: list[dict[Term, int]], target: int) -> list[Formula]:
    """Every way to take one term from each choice so that their amounts give the target, by meeting in the middle."""
    if len(choices) == 1:
        return [[term] for term, amount in choices[0].items() if amount == target]
    left, right = choices[: len(choices) // 2], choices[len(choices) // 2 :]
    parts = sorted(set(sums_of(left)).intersection([target - amount for amount in sums_of(right)]))
    return [a + b for part in parts for a in terms_with_sum(left, part) for b in terms_with_sum(right, target - part)]


def fitting(formula: Formula, values: dict[str, int], target: int, count: int = 1) -> list[Formula]:
    """Those that give the target, of the formula itself and then the formulas with slips in `count` of its terms."""
    base, cells = len(formula) + 1, dict(formula)  # in this base, the last digit of a sum counts its slips
    choices = []
    for term in formula:
        slipped = [other for (other,) in slips([term], values) if other[0] == term[0] or other[0] not in cells]
        choices.append({other: base * value_of([other], values) + (other != term) for other in [term, *slipped]})
    found = [
        sorted(terms) for terms in terms_with_sum(choices, base * target + count) if len(dict(terms)) == len(cells)
    ]
    return [formula, *found] if value_of(formula, values) == target else found


class Spreadsheet(Task):
    """Repair a spreadsheet, then submit once. You win only if every formula has its original terms, in any order.

    Column a holds correct inputs. Other cells add and subtract cells of earlier columns. Each faulty formula has one
    slip: a flipped sign, or a reference one row off from the intended cell, whose own value is right. Each faulty cell
    starts with a wrong value and feeds the total through wrong cells.
    """

    levels = Levels(
        columns=(3, 3, 4, 4, 5, 6, 7, 8, 8, 9),
        rows=(4, 5, 6, 7, 8, 10, 12, 13, 14, 15),
        terms=(2, 2, 2, 2, 3, 3, 3, 3, 3, 3),
        faults=(1, 1, 2, 2, 3, 4, 6, 7, 8, 10),
        chained=(0, 0, 0, 1, 1, 2, 3, 4, 5, 7),
        shifts=(0, 1, 1, 1, 1, 1, 1, 1, 1, 1),
        largest=(9, 20, 30, 50, 99, 99, 300, 500, 999, 999),
        spare=(2, 2, 2, 2, 1, 1, 1, 1, 0, 0),
        slips=(1, 1),
        turns=(10, 100),
    ).up_to(
        20, columns=(7, 6, 6, 5, 5, 5, 4, 4, 4, 4), rows=(20, 22, 24, 26, 28, 30, 32, 35, 38, 40),
        terms=(4, 5, 6, 7, 8, 9, 10, 12, 14, 15), slips=(2, 2, 3, 3, 4, 4, 5, 5, 6, 7),
        faults=(8, 8, 7, 7, 6, 6, 6, 6, 6, 6), chained=(4, 4, 3, 3, 2, 2, 2, 2, 2, 2),
        largest=tuple(10**digits - 1 for digits in (4, 4, 5, 5, 6, 6, 7, 7, 8, 9)), turns=tuple(range(155, 205, 5)),
    )  # fmt: skip

    def generate(self, rng: Random) -> None:
        self.faulty: list[str] = []
        while len(self.faulty) < self.level.faults:
            self.draw_sheet(rng)
            self.plant_faults(rng)
        self.budget = len(self.trail(self.calculate())) + 2 * self.level.faults + self.level.spare

    def draw_sheet(self, rng: Random) -> None:
        level = self.level
        columns = [[f"{letter}{row + 1}" for row in range(level.rows)] for letter in "abcdefghi"[: level.columns]]
        numbers = rng.sample(range(1, level.largest + 1), level.rows)
        self.inputs = dict(zip(columns[0], numbers, strict=True))
        self.originals: dict[str, Formula] = {}
        for index, column in enumerate([*columns[1:], [TOTAL]]):
            pool = columns[index] + (columns[index - 1] if 0 < index < level.columns - 1 else [])
            for cell in column:
                self.originals[cell] = sorted((ref, rng.choice((1, 1, -1))) for ref in rng.sample(pool, level.terms))
        self.formulas = dict(self.originals)
        self.correct = self.calculate()

    def plant_faults(self, rng: Random) -> None:
        level, self.faulty = self.level, []
        for _ in range(4 * level.faults):
            fed = self.faulty if len(self.faulty) >= level.faults - level.chained else [TOTAL]
            sound = [cell for cell in self.upstream(fed, lambda _: True) if cell not in fed + self.faulty]
            if not sound or len(self.faulty) == level.faults:
                return
            self.faulty.append(cell := rng.choice(sound))
            steps, original = (0, -1, 1) if level.shifts else (0,), set(self.originals[cell])
            for count in range(1, level.slips + 1):
                options = slips(self.formulas[cell], self.correct, steps)
                self.formulas[cell] = rng.choice([terms for terms in options if len(original - set(terms)) == count])
            if not self.is_fair():
                self.formulas[self.faulty.pop()] = self.originals[cell]

    def is_fair(self) -> bool:
        values = self.calculate()
        trail = self.trail(values)
        known = values | {cell: self.correct[cell] for cell in trail}
        for cell in self.faulty:
            intended = [ref for ref, _ in self.originals[cell] if ref not in dict(self.formulas[cell])]
            is_hidden = cell not in trail or values[cell] == self.correct[cell]
            if is_hidden or any(values[ref] != self.correct[ref] for ref in intended):
                return False
        if self.level.slips == 1 and len(trail) > 0.6 * len(self.formulas):  # long formulas spread errors everywhere
            return False
        return all(
            fitting(self.formulas[cell], sheet, self.correct[cell], self.level.slips) == [self.originals[cell]]
            for cell in reversed(self.faulty)
            for sheet in ([known] if known == self.correct else [known, self.correct])
        )

    def upstream(self, starts: list[str], is_followed: Callable[[str], bool]) -> list[str]:
        def operands(cell: str) -> list[str]:
            return [ref for ref, _ in self.formulas[cell] if ref in self.formulas] if is_followed(cell) else []

        return list(steps_from(starts, operands))

    def trail(self, values: dict[str, int]) -> list[str]:
        """The cells that are audited when every wrong value is traced back from the total."""
        return self.upstream([TOTAL], lambda cell: values[cell] != self.correct[cell])

    def calculate(self) -> dict[str, int]:
        values = dict(self.inputs)
        for cell, formula in self.formulas.items():
            values[cell] = value_of(formula, values)
        return values

    def restored_share(self) -> float:
        differing = sum(self.formulas[cell] != original for cell, original in self.originals.items())
        return max(0.0, 1 - differing / len(self.faulty))

    def goal(self) -> str:
        hint = "" if self.level.shifts else " Only signs were flipped."
        if self.level.slips > 1:
            hint = f" On this sheet each has not one slip but {self.level.slips}, in different terms,"
            hint += f" and set takes up to {self.level.terms} cells."
        return f"Faulty formulas: {len(self.faulty)}.{hint} The total should be {self.correct[TOTAL]}."

    def opening(self) -> str:
        values = self.calculate()
        rows = [first[1:] for first in self.inputs] + [TOTAL[1:]]
        return "\n".join(" ".join(f"{cell}={values[cell]}" for cell in values if cell[1:] == row) for row in rows)

    def random_formula(self, rng: Random) -> str:
        return write_formula([(cell, rng.choice((1, -1))) for cell in rng.sample(list(self.inputs), 2)])

    @command("audit {cell}", cost=1, cell="formulas")
    def audit(self, cell: str) -> Outcome:
        """See the formula, value and original value of total or of a cell beyond column a."""
        formula, value = write_formula(self.formulas[cell]), self.calculate()[cell]
        return Outcome(f"{cell} = {formula}; now {value}, should be {self.correct[cell]}.", self.restored_share())

    @command("set {cell} {formula}", cost=2, cell="formulas", formula=random_formula)
    def rewrite(self, cell: str, formula: Verbatim) -> Outcome:
        """Replace a formula with 2 or 3 cells of earlier columns, such as -a1 + a3."""
        text = "".join(formula.lower().split())
        most = max(3, self.level.terms)
        if not re.fullmatch(rf"=?[+-]?[a-z][0-9]+([+-][a-z][0-9]+){{1,{most - 1}}}", text):
            sizes = "2 or 3" if most == 3 else f"2 to {most}"
            return Outcome.refused(f"Write {sizes} cells joined by + or -, with no constants.")
        terms = read_formula(text)
        if any(ref not in self.correct or ref[0] >= cell[0] for ref, _ in terms):  # "t" follows every column
            return Outcome.refused(f"Use only cells of the sheet that lie in columns before {cell}.")
        self.formulas[cell] = terms
        values = self.calculate()
        return Outcome(f"Now {cell} is {values[cell]}. The total is {values[TOTAL]}.", self.restored_share())

    @command("view")
    def view(self) -> Outcome:
        """See all current values."""
        return Outcome(self.opening(), self.restored_share())

    @command("submit")
    def submit(self) -> Outcome:
        """Have the sheet judged."""
        if self.formulas == self.originals:
            return Outcome.won("Every formula is the original. You win.")
        return Outcome.lost("Not every formula is the original. You lose.")


def solve(opening: str) -> Generator[str, str, None]:
    known = {cell: int(value) for cell, value in re.findall(r"\b([a-z]\d+)=(-?\d+)", opening)}
    count = int(several[1]) if (several := re.search(r"not one slip but (\d+)", opening)) else 1
    cells = [TOTAL]
    wrong: dict[str, Formula] = {}
    for cell in cells:
        reply = yield f"audit {cell}"
        text, now, correct = re.findall(r"= (.*); now (-?\d+), should be (-?\d+)", reply)[0]
        known[cell] = int(correct)
        if now != correct:
            wrong[cell] = read_formula(text)
            cells += [ref for ref, _ in wrong[cell] if ref[0] != "a" and ref not in cells]
    for cell, formula in wrong.items():
        if value_of(formula, known) != known[cell]:
            yield f"set {cell} {write_formula(fitting(formula, known, known[cell], count)[0])}"
    yield "submit"
