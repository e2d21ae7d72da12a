"""System programs that some tests need, and that `make test` cannot install without root."""

import os
import shutil
from importlib.util import find_spec

import pytest

from gymverse_verifiers.isolation import sandbox

COMPILER = "g++"


def needs(*programs):
    """Skip the test that calls this if one is missing. Where $GYMVERSE_TEST_ALL is set, fail it."""
    for program in programs:
        if problem := _problem(program):
            (pytest.fail if os.environ.get("GYMVERSE_TEST_ALL") else pytest.skip)(f"It needs {program}: {problem}.")


def _problem(program):
    if program == COMPILER:
        return "" if find_spec("textworld") else "TextWorld and ALFWorld's reference engine were not compiled"
    if program == "bwrap":
        return sandbox.sandbox_problem()
    return "" if shutil.which(program) else "that is not on the PATH"
