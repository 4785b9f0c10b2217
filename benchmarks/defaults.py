"""How well a table is clustered with no option but K, beside scikit-learn on the raw and the standardized columns."""

import numpy as np
import pandas as pd
import sklearn
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import kmeans_studio as ks
from benchmarks.common import CORPUS, table

SEEDS = range(5)


def known_classes():
    """Each table as its users would have it, class column and all, with the name of that column."""
    yield "penguins", pd.read_csv(CORPUS / "points" / "penguins.csv"), "species"
    yield "Old Faithful", pd.read_csv(CORPUS / "points" / "old-faithful.csv"), "kind"
    for name in ("wine", "iris", "digits", "breast_cancer"):
        yield name.replace("_", " "), getattr(datasets, f"load_{name}")(as_frame=True).frame, "target"


def what_was_done(result):
    preparation = result.points.preparation
    done = [f"left out {column.name}" for column in result.points.left_out]
    if preparation.logged:
        done.append(f"logged {len(preparation.logged)}")
    if preparation.standardized:
        done.append("standardized")
    return ", ".join(done) or "nothing"


def peer_labels(values, k, seed):
    return KMeans(k, n_init=10, random_state=seed).fit_predict(values)


def agreement():
    rows = []
    for name, frame, class_column in known_classes():
        k = frame[class_column].nunique()
        data = frame.to_csv(index=False).encode()
        results = [ks.cluster_table(data, k, seed=seed) for seed in SEEDS]
        kept = results[0].labels >= 0
        classes = frame[class_column][kept]
        # The peer is given the right columns, which we have to find.
        values = frame[list(results[0].columns)][kept].to_numpy(float)
        labellings = (
            [result.labels[kept] for result in results],
            [peer_labels(values, k, seed) for seed in SEEDS],
            [peer_labels(scale(values), k, seed) for seed in SEEDS],
        )
        scores = [np.mean([adjusted_rand_score(classes, labels) for labels in runs]) for runs in labellings]
        rows.append([name, k, what_was_done(results[0]), *(f"{score:.2f}" for score in scores)])
    peer = f"scikit-learn {sklearn.__version__}"
    return table(["Table", "K", "Done by default", "Ours", f"{peer}, raw", "The same, standardized"], rows)


def customers(tail, rows=5000, seed=0):
    """Recency, frequency and spend, whose orders follow a Pareto law with this exponent: the lower, the more skew."""
    rng = np.random.default_rng(seed)
    frequency = 1 + np.floor(rng.pareto(tail, rows) * 2)
    spend = (frequency * rng.lognormal(4.5, 0.9, rows)).round(2)
    recency = (1 + rng.exponential(200, rows) / np.sqrt(frequency)).round()
    return pd.DataFrame({"recency": recency, "frequency": frequency, "spend": spend})


def smallest_cluster():
    rows = []
    for tail in (1.2, 2.0):
        frame = customers(tail)
        for k in ("auto", 2, 4, 6):
            ours = ks.cluster_table(frame.to_csv(index=False).encode(), k)
            values = frame.to_numpy()
            sizes = [ours.sizes, *(np.bincount(peer_labels(x, ours.k, 0)) for x in (values, scale(values)))]
            shown_k = f"auto: {ours.k}" if k == "auto" else k
            rows.append([tail, shown_k, *(f"{size.min() / size.sum():.2%}" for size in sizes)])
    peer = f"scikit-learn {sklearn.__version__}"
    return table(["Pareto exponent", "K", "Ours", f"{peer}, raw", "The same, standardized"], rows)
