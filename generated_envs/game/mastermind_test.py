from random import Random

from generated_envs.game.mastermind import LETTERS, Mastermind, all_codes, best_guess


def hiding(code):
    task = Mastermind(6)
    task.generate(Random(0))
    task.code = code
    return task


def test_no_letter_is_counted_twice():
    assert hiding("aabc").guess("aaaa").text == "aaaa: 2 exact, 0 misplaced."
    assert hiding("aabc").guess("bcaa").text == "bcaa: 0 exact, 4 misplaced."
    assert hiding("aabc").guess("abba").text == "abba: 2 exact, 1 misplaced."
    assert hiding("abcd").guess("eeba").text == "eeba: 0 exact, 2 misplaced."


def test_a_code_of_another_shape_is_refused():
    for code in ("abc", "abcde", "abcg", "ab1d"):
        assert hiding("abcd").guess(code).kind == "refused"


def test_the_last_guess_wins_or_loses():
    task = hiding("abcd")
    task.budget = 1
    assert task.guess("abcd").kind == "won"
    assert task.guess("abdc").kind == "lost"


def most_guesses(codes, possible):
    guess = best_guess(codes, possible)
    parts = [part for (exact, _), part in codes.split(possible, guess).items() if exact < len(guess)]
    return 1 + max((most_guesses(codes, part) for part in parts), default=0)


def test_no_code_needs_luck():
    for complexity in range(1, 9):  # the two highest levels take a minute
        level = Mastermind.levels.at(complexity)
        codes = all_codes(level.length, LETTERS[level.letters - 1])
        assert most_guesses(codes, codes.everything) < level.guesses
