"""Run the tests beside an environment. Plain functions need no pytest, so they run on a plain install."""

import inspect
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gymverse_envs.core import load_module

_RUNNING = "GYMVERSE_RUNNING_UNIT_TESTS"


def under_the_gate() -> bool:
    """A unit test that calls the gate must not start it again."""
    return _RUNNING in os.environ


def run_unit_tests(module_name: str, file: Path) -> int | None:
    """The number of tests that passed, or None if they need pytest and it is missing. A failing test raises."""
    os.environ[_RUNNING] = "1"
    has_pytest = find_spec("pytest") is not None
    try:
        in_package = sys.modules[module_name].__package__
        module = import_module(f"{module_name}_test") if in_package else load_module(str(file))
    except Exception as error:
        if getattr(error.__cause__ or error, "name", None) == "pytest" and not has_pytest:
            return None
        raise
    tests = [test for name, test in vars(module).items() if name.lower().startswith("test") and callable(test)]
    if "pytest" in vars(module) or not all(map(_is_plain, tests)):
        return _with_pytest(file) if has_pytest else None
    for test in tests:
        test()
    return len(tests)


def _is_plain(test: Any) -> bool:
    deferred = inspect.iscoroutinefunction(test) or inspect.isgeneratorfunction(test)
    return inspect.isfunction(test) and not deferred and not inspect.signature(test).parameters and not vars(test)


def _with_pytest(file: Path) -> int:
    import pytest

    reports = []

    class Recorder:
        def pytest_runtest_logreport(self, report: Any) -> None:
            reports.append(report)

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ.pop("PYTEST_ADDOPTS", None)
    options = ["-c", os.devnull, "--rootdir", str(file.parent), "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    status = pytest.main([str(file), "--exitfirst", "--tb=line", *options], plugins=[Recorder()])
    for report in reports:
        if report.failed:
            raise AssertionError(f"{report.nodeid}: {report.longreprtext[-400:]}")
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        raise AssertionError(f"pytest ended with {status!r}")
    return sum(report.when == "call" and report.passed for report in reports)
