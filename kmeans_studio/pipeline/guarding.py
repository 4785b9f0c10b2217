"""Moved to `outputs`."""

from kmeans_studio.pipeline.outputs import guard_source, same_file

__all__ = ["guard_source", "same_file"]
