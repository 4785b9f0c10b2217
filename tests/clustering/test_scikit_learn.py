"""scikit-learn's own tests of k-means and its estimator checks, from the installed package, on our classes."""

import re
import runpy
from importlib.util import find_spec
from unittest import mock

import numpy as np
import pytest
from sklearn.utils import estimator_checks

import kmeans_studio as ks

SPARSE = "sparse input is refused"
PRIVATE = "it reads a private attribute or method of scikit-learn's class"
WORDING = "it matches scikit-learn's exact sentence, and ours says the same in other words"

# By the name of the test or of the check.
EXPECTED_FAILURES = {
    "test_kmeans_init_auto_with_initial_centroids": PRIVATE,
    "test_kmeans_blas_limited_in_openmp_loop": PRIVATE,
    "test_kmeans_tol_scaled_by_mean_feature_variance": PRIVATE,
    "test_minibatch_kmeans_init_size": PRIVATE,
    "test_n_init_auto": PRIVATE,
    "test_sample_weight_init": PRIVATE,
    "test_sample_weight_zero": PRIVATE,
    "test_kmeans_verbose": WORDING,
    "test_minibatch_declared_convergence": WORDING,
    "test_kmeans_warns_less_centers_than_unique_points": WORDING,
    "check_dataframe_column_names_consistency": WORDING,
    "test_warning_elkan_1_cluster": "our Elkan works with one cluster, so there is nothing to warn of",
}
# scikit-learn excuses its own classes from this one. Ours pass when both fits happen to number their clusters alike.
BY_LUCK = "check_sample_weight_equivalence_on_dense_data"


def their_tests():
    with mock.patch.multiple("sklearn.cluster", KMeans=ks.KMeans, MiniBatchKMeans=ks.MiniBatchKMeans):
        names = runpy.run_path(find_spec("sklearn.cluster.tests.test_k_means").origin)
    return {name: test for name, test in names.items() if name.startswith("test_")}


globals().update(their_tests())


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture
def global_dtype():
    return np.float64


@pytest.fixture(autouse=True)
def expected_failures(request):
    np.random.seed(0)
    if any(word in request.node.name for word in ("sparse_matrix", "sparse_array", "csr")):
        pytest.skip(SPARSE)
    for word in re.findall(r"\w+", request.node.name):
        if word in EXPECTED_FAILURES:
            request.applymarker(pytest.mark.xfail(reason=EXPECTED_FAILURES[word], strict=True))
        if word == BY_LUCK:
            request.applymarker(pytest.mark.xfail(reason="repeating rows changes the random draws"))


# Those that `check_estimator` leaves to scikit-learn's own suite, or runs only on subclasses of its mixins.
FURTHER_CHECKS = [
    "check_clustering",
    "check_clusterer_compute_labels_predict",
    "check_dataframe_column_names_consistency",
    "check_get_feature_names_out_error",
    "check_global_output_transform_pandas",
    "check_set_output_transform",
    "check_set_output_transform_pandas",
    "check_transformer_get_feature_names_out",
    "check_transformer_get_feature_names_out_pandas",
]


@estimator_checks.parametrize_with_checks([ks.KMeans(2), ks.MiniBatchKMeans(2)])
def test_estimator_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize("make", [ks.KMeans, ks.MiniBatchKMeans])
@pytest.mark.parametrize("check", FURTHER_CHECKS)
def test_further_check(make, check):
    getattr(estimator_checks, check)(make.__name__, make(2))
