import os
import tempfile

import pytest
from hypothesis import settings

from tests.servers import endpoint, real_server, served  # noqa: F401

os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "VLLM_NO_USAGE_STATS": "1"}
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"
else:  # the workers inherit it
    _cache = tempfile.TemporaryDirectory()
    os.environ["GYMVERSE_CACHE"] = _cache.name
for name in ("ALFWORLD_DATA", "GYMVERSE_TOKEN"):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--share", type=int, choices=range(4), help="Run only this quarter of the slow tests.")


@pytest.hookimpl(trylast=True)  # after -k and -m have chosen
def pytest_collection_modifyitems(config, items):
    if (share := config.getoption("share")) is not None:
        slow = [item for item in items if item.get_closest_marker("slow")]
        del slow[share::4]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]
