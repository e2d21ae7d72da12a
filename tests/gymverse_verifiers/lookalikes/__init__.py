"""Model-written copies and relatives of eight environments. `perf/diversity.py` scores the measure on them."""
