"""The estimators against scikit-learn, its Intel extension and faiss; and how often automatic K is right."""

import json
import sys
import time
from functools import partial

import numpy as np
import sklearn
from sklearn import cluster

import kmeans_studio as ks
from benchmarks import point_sets, same_start
from benchmarks.common import CORPUS, PEERS_PYTHON, fastest, geometric_mean, run_process, table
from kmeans_studio.native.simd import REGISTER_LANES

SETS = ("s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance", "dim32", "birch1", "birch2")
SEEDS = range(10)
PEERS = {
    "lloyd": "scikit-learn {} (Lloyd)",
    "elkan": "scikit-learn {} (Elkan)",
    "intel": "scikit-learn-intelex {}",
    "faiss": "faiss {}",
}
UNSEEN_SEEDS = range(1000, 1060)  # automatic K was tuned on seeds under 100


def footnote():
    return f"\n\nscikit-learn {sklearn.__version__}; vectors of {REGISTER_LANES} lanes."


def centroid_index(found, true):
    """Fränti's count of true clusters without a centre, or of centres without a cluster if that is more."""
    gaps = ((found[:, None] - true) ** 2).sum(2)
    return max(len(true) - len(set(gaps.argmin(1))), len(found) - len(set(gaps.argmin(0))))


def timed_fits(make, k, points, seeds):
    """The mean seconds, and the models."""
    time.sleep(0.15)  # OpenMP and BLAS threads spin for a while after their last call
    runs = [fastest(partial(make(k, random_state=seed).fit, points), 1) for seed in seeds]
    return np.mean([seconds for seconds, _ in runs]), [model for _, model in runs]


def known_sets(names=SETS):
    rows = []
    ratios = []
    for name in names:
        points = np.loadtxt(CORPUS / "points" / f"{name}.txt")
        true = np.loadtxt(CORPUS / "points" / f"{name}-centroids.txt")
        ks.KMeans(len(true)).fit(points)  # loads the kernels
        seconds, ours = timed_fits(ks.KMeans, len(true), points, SEEDS)
        their_seconds, theirs = timed_fits(partial(cluster.KMeans, n_init=10), len(true), points, SEEDS)
        solved = [sum(centroid_index(m.cluster_centers_, true) == 0 for m in models) for models in (ours, theirs)]
        ratios.append(their_seconds / seconds)
        rows.append([name, f"{len(points):,}", len(true), *solved, f"{1e3 * seconds:.0f}", f"{ratios[-1]:.1f}×"])
    rows.append(["Geometric mean", "", "", "", "", "", f"**{geometric_mean(ratios):.1f}×**"])
    header = ["Set", "Points", "K", "Solved, ours", "Solved, `n_init=10`", "Ours, ms", "Speed"]
    return table(header, rows) + footnote()


def from_same_start(kind, max_iter, tol, shrink):
    def run(python, library, *iterations):
        _, peak, output = run_process([python, same_start.__file__, library, kind, max_iter, tol, shrink, *iterations])
        return json.loads(output) | {"peak": peak}

    def column(result, name):
        return np.array([case[name] for case in result["cases"]])

    ours = run(sys.executable, "ours")
    peers = {library: run(PEERS_PYTHON, library, *column(ours, "iterations")) for library in PEERS}
    ratios = np.min([column(peer, "seconds") for peer in peers.values()], 0) / column(ours, "seconds")
    gap = np.abs(column(ours, "inertia") / column(peers["lloyd"], "inertia") - 1).max()

    by_dimensions = ratios.reshape(-1, len(same_start.KS))
    rows = [
        [dimensions, f"{count // shrink:,}", *(f"{ratio:.1f}×" for ratio in row)]
        for (dimensions, count), row in zip(same_start.ROWS.items(), by_dimensions, strict=True)
    ]
    peaks = [f"{PEERS[library].format(peer['version'])} {peer['peak']:.0f}" for library, peer in peers.items()]
    return (
        table(["Dimensions", "Points", *(f"K = {k}" for k in same_start.KS)], rows)
        + f"\n\nGeometric mean **{geometric_mean(ratios):.1f}×**, least {ratios.min():.1f}×, with vectors of "
        f"{REGISTER_LANES} lanes. The inertias are within {gap:.2%} of scikit-learn's.\n"
        f"Peak MB: ours {ours['peak']:.0f}; {'; '.join(peaks)}."
    )


def converged_blobs():
    return from_same_start("blobs", 300, 1e-4, 1)


def converged_embeddings():
    return from_same_start("embeddings", 300, 1e-4, 2)


def short_blobs():
    return from_same_start("blobs", 25, 0, 1)


def short_embeddings():
    return from_same_start("embeddings", 25, 0, 1)


class EvenDraws(np.random.RandomState):
    """scikit-learn 1.9 sums every row's weight afresh to draw each batch. The weights are equal, so this need not."""

    def choice(self, a, size=None, replace=True, p=None):
        if replace and size is not None:
            return self.randint(a, size=size)
        return super().choice(a, size, replace, p)


def minibatch(count=10**6):
    def theirs(k, random_state):
        return cluster.MiniBatchKMeans(k, random_state=EvenDraws(random_state))

    rows = []
    for dimensions, k in ((2, 8), (2, 100), (8, 32), (32, 64), (128, 256)):
        points = same_start.blobs(count, dimensions, k, np.random.default_rng(k))
        ks.MiniBatchKMeans(k).fit(points[:5000])  # loads the kernels
        seconds, models = timed_fits(ks.MiniBatchKMeans, k, points, range(3))
        their_seconds, their_models = timed_fits(theirs, k, points, range(3))
        inertia = sum(model.inertia_ for model in models) / sum(model.inertia_ for model in their_models)
        rows.append([dimensions, k, f"{1e3 * seconds:.0f}", f"**{their_seconds / seconds:.1f}×**", f"{inertia:.3f}"])
    return table(["Dimensions", "K", "Ours, ms", "Speed", "Inertia, ours / theirs"], rows) + footnote()


def automatic_k(seeds=UNSEEN_SEEDS):
    rows = []
    for family in point_sets.FAMILIES:
        right = 0
        for seed in seeds:
            points, k = family(seed)
            found = ks.choose_k(points, max_k=20)
            right += (found.elbow if found.stands_out else 1) == k
        rows.append([family.__doc__.removesuffix("."), f"{right} of {len(seeds)}"])
    return table(["Sets", "Right"], rows)
