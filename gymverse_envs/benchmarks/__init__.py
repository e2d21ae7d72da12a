"""The benchmarks that papers report on, with their own text and scores."""

from gymverse_envs.benchmarks.files import Stamp, cache_folder
