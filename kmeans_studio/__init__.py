"""K-Means Studio: colour quantization and point clustering by k-means."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Each name loads on first use, because NumPy and Numba take a noticeable time to import.
_HOMES = {
    "quantize": "pipeline.api",
    "shared_palette": "pipeline.api",
    "Result": "pipeline.image.result",
    "compress": "pipeline.api",
    "score": "pipeline.api",
    "quantize_files": "pipeline.batch.api",
    "compress_files": "pipeline.batch.api",
    "read_palette": "formats.palettes",
    "Palette": "palette",
    "KMeans": "clustering.estimators",
    "MiniBatchKMeans": "clustering.estimators",
    "choose_k": "clustering.estimators",
    "cluster_table": "pipeline.table.api",
    "StudioError": "errors",
    "SettingsError": "errors",
    "FileError": "errors",
    "GoalError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
