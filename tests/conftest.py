import os
from pathlib import Path

import pytest

from kmeans_studio.jobs import finish
from kmeans_studio.native import warmup

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

CORPUS = Path(os.environ.get("KMEANS_STUDIO_CORPUS", Path(__file__).parents[2] / "shared" / "corpus"))


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the public test corpus is absent (KMEANS_STUDIO_CORPUS names its folder)")
    return CORPUS


@pytest.fixture(scope="session", autouse=True)
def kernels():
    """Compile on all cores once, so that no test's patience is spent on it."""
    finish(warmup.compiled(warmup.EVERYTHING))
