"""Measurements beside our peers. `python -m benchmarks` runs them and rewrites docs/benchmarks.md."""
