"""The benchmarks that papers report on, with their own text and scores."""
