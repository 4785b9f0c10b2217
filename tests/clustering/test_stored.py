"""Estimators that version 0.1 pickled, after fitting them to `POINTS`."""

import pickle
from pathlib import Path

import numpy as np
import pytest

POINTS = np.random.default_rng(0).normal(size=(200, 3))


@pytest.mark.parametrize("name", ["kmeans", "minibatch"])
def test_a_pickled_estimator_predicts_and_goes_on_learning(name):
    model = pickle.loads((Path(__file__).parent / "stored" / f"{name}-0.1.pickle").read_bytes())
    assert np.array_equal(model.predict(POINTS), model.labels_)
    assert model.score(POINTS) == pytest.approx(-model.inertia_)
    learn = model.partial_fit if name == "minibatch" else model.fit
    before = model.cluster_centers_.mean()
    assert learn(POINTS + 1).cluster_centers_.mean() > before + 0.2
