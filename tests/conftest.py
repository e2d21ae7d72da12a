import os
import tempfile

from hypothesis import settings

from tests.servers import endpoint, real_server, served  # noqa: F401

os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "VLLM_NO_USAGE_STATS": "1"}
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"
else:  # the workers inherit it
    _cache = tempfile.TemporaryDirectory()
    os.environ["GYMVERSE_CACHE"] = _cache.name
for name in ("ALFWORLD_DATA", "GYMVERSE_TOKEN", "GYMVERSE_URL", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")
