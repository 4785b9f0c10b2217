"""Times one library's k-means from given centres, in a process of its own, and prints the results as JSON.

    python same_start.py LIBRARY KIND MAX_ITER TOL SHRINK [ITERATIONS ...]

faiss has no tolerance, so it is told the ITERATIONS that each case took.
This needs only NumPy and that library, so the peers can live in another environment.
"""

import itertools
import json
import sys
import time
from functools import partial
from importlib.metadata import version

import numpy as np

ROWS = {3: 100_000, 8: 100_000, 32: 50_000, 128: 30_000, 384: 20_000, 768: 20_000}  # by dimensions
KS = (8, 64, 256)
PACKAGES = {
    "ours": "kmeans-studio",
    "lloyd": "scikit-learn",
    "elkan": "scikit-learn",
    "intel": "scikit-learn-intelex",
    "faiss": "faiss-cpu",
}


def blobs(count, dimensions, k, rng):
    """As many round clusters as there will be centres."""
    centers = rng.uniform(-10, 10, (k, dimensions)).astype(np.float32)
    return centers[rng.integers(k, size=count)] + 2 * rng.standard_normal((count, dimensions), np.float32)


def embeddings(count, dimensions, k, rng):
    """Unit vectors around 1,000 overlapping topics, with a falling spectrum: no K is right, and bounds are weak."""
    topics = rng.standard_normal((1000, dimensions), np.float32)
    points = topics[rng.integers(1000, size=count)] + rng.standard_normal((count, dimensions), np.float32)
    points *= np.arange(1, dimensions + 1, dtype=np.float32) ** -0.35
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def fit_estimator(make, points, start, max_iter, tol):
    model = make(len(start), init=start, n_init=1, max_iter=max_iter, tol=tol).fit(points)
    return model.labels_, int(model.n_iter_)


def fit_faiss(points, start, max_iter, tol):
    import faiss

    # By default it would fit only a sample.
    model = faiss.Kmeans(points.shape[1], len(start), niter=max_iter, max_points_per_centroid=len(points))
    model.train(points, init_centroids=start)
    return model.assign(points)[1], max_iter


def fitter(library):
    if library == "faiss":
        return fit_faiss
    if library == "ours":
        from kmeans_studio import KMeans
    elif library == "intel":
        from sklearnex.cluster import KMeans
    else:
        from sklearn import cluster

        KMeans = partial(cluster.KMeans, algorithm=library)
    return partial(fit_estimator, KMeans)


def inertia(points, labels):
    clusters = (points[labels == label] for label in np.unique(labels))
    return sum(float(members.var(0, dtype=float).sum()) * len(members) for members in clusters)


def cases(kind, shrink=1):
    for dimensions, k in itertools.product(ROWS, KS):
        rng = np.random.default_rng([dimensions, k])
        points = {"blobs": blobs, "embeddings": embeddings}[kind](ROWS[dimensions] // shrink, dimensions, k, rng)
        yield points, points[rng.choice(len(points), k, replace=False)]


def main(library, kind, max_iter, tol, shrink, *iterations):
    fit = fitter(library)
    results = []
    limits = iterations if library == "faiss" else itertools.repeat(max_iter)
    for (points, start), limit in zip(cases(kind, int(shrink)), limits, strict=False):
        fit(points[:3000], start, 2, 0)  # loads code and starts threads
        times = []
        while len(times) < 5 and sum(times) < 0.1:
            began = time.perf_counter()
            labels, count = fit(points, start, int(limit), float(tol))
            times.append(time.perf_counter() - began)
        results.append({"seconds": min(times), "iterations": count, "inertia": inertia(points, labels)})
    print(json.dumps({"version": version(PACKAGES[library]), "cases": results}))


if __name__ == "__main__":
    main(*sys.argv[1:])
