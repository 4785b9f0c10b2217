import os
from pathlib import Path

import platformdirs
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


@pytest.fixture(scope="session")
def kernels():
    """Compile on all cores once, so that no test's patience is spent on it."""
    finish(warmup.compiled(warmup.EVERYTHING))


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's preferences, presets or recent work."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    for kind in ("config", "state"):
        monkeypatch.setattr(platformdirs, f"user_{kind}_path", lambda name, kind=kind, **_: home / kind / name)
    return home
