"""The estimators against scikit-learn's."""

import itertools
import time
from functools import partial

import numpy as np
from sklearn import cluster

import kmeans_studio as ks
from benchmarks.common import CORPUS, STUDIO, fastest, geometric_mean, run_process, scratch_folder, table

SETS = ("s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance", "dim32", "birch1", "birch2")
SEEDS = range(10)
_MOST_WORK = 3e9  # points × dimensions × K


def centroid_index(found, true):
    """Fränti's count of true clusters without a centre, or of centres without a cluster if that is more."""
    gaps = ((found[:, None] - true) ** 2).sum(2)
    return max(len(true) - len(set(gaps.argmin(1))), len(found) - len(set(gaps.argmin(0))))


def rested(call, repeats=1):
    time.sleep(0.15)  # OpenMP and BLAS threads spin for a while after their last call
    return fastest(call, repeats)


def known_sets():
    rows, ratios = [], []
    ks.KMeans(4).fit(np.random.default_rng(0).random((5000, 32)))
    for name in SETS:
        points, true = (np.loadtxt(CORPUS / "points" / f"{name}{tail}.txt") for tail in ("", "-centroids"))
        found = []
        for make in (ks.KMeans, partial(cluster.KMeans, n_init=10)):
            runs = [rested(partial(make(len(true), random_state=seed).fit, points)) for seed in SEEDS]
            solved = sum(centroid_index(model.cluster_centers_, true) == 0 for _, model in runs)
            found += [solved, np.mean([seconds for seconds, _ in runs])]
        ratios.append(found[3] / found[1])
        rows.append(
            [name, f"{len(points):,}", len(true), found[0], found[2], f"{1e3 * found[1]:.0f}", f"{ratios[-1]:.1f}×"]
        )
    rows.append(["Geometric mean", "", "", "", "", "", f"**{geometric_mean(ratios):.1f}×**"])
    return table(["Set", "Points", "K", "Solved, ours", "Solved, `n_init=10`", "Ours, ms", "Speed"], rows)


def blobs(count, dimensions, k, spread, rng):
    return rng.uniform(-10, 10, (k, dimensions))[rng.integers(k, size=count)] + rng.normal(
        0, spread, (count, dimensions)
    )


def same_start():
    cells, ratios, worst_gap = {}, [], 0.0
    for count, dimensions, k in itertools.product((10**3, 10**4, 10**5, 10**6), (2, 8, 32, 128), (8, 64, 256)):
        if count * dimensions * k > _MOST_WORK:
            continue
        rng = np.random.default_rng(count + dimensions + k)
        points = blobs(count, dimensions, k, 2.0, rng)
        options = {"n_clusters": k, "init": points[rng.choice(count, k, replace=False)], "n_init": 1}
        repeats = 5 if count * dimensions * k < 1e8 else 1
        ours, model = rested(partial(ks.KMeans(**options).fit, points), repeats)
        peers = [
            rested(partial(cluster.KMeans(**options, algorithm=x).fit, points), repeats) for x in ("lloyd", "elkan")
        ]
        ratios.append(min(seconds for seconds, _ in peers) / ours)
        worst_gap = max(worst_gap, abs(model.inertia_ / peers[0][1].inertia_ - 1))
        cells.setdefault((count, dimensions), []).append(f"{ratios[-1]:.1f}")
    rows = [[f"{n:,}", *(" / ".join(cells[n, d]) for d in (2, 8, 32, 128))] for n in sorted({n for n, _ in cells})]
    summary = f"Geometric mean **{geometric_mean(ratios):.1f}×**, least {min(ratios):.1f}×. "
    summary += f"The inertias differ by at most {worst_gap:.0e} of their value."
    return table(["Points", "2 dimensions", "8", "32", "128"], rows) + "\n\n" + summary


def minibatch():
    rows = []
    for dimensions, k in ((2, 8), (2, 100), (8, 32), (32, 64), (128, 256)):
        points, found = blobs(10**6, dimensions, k, 2.0, np.random.default_rng(k)), []
        for make in (ks.MiniBatchKMeans, cluster.MiniBatchKMeans):
            runs = [rested(partial(make(k, random_state=seed).fit, points)) for seed in range(3)]
            found.append(np.mean([(seconds, model.inertia_) for seconds, model in runs], 0))
        (seconds, inertia), theirs = found
        rows.append(
            [dimensions, k, f"{1e3 * seconds:.0f}", f"**{theirs[0] / seconds:.1f}×**", f"{inertia / theirs[1]:.3f}"]
        )
    return table(["Dimensions", "K", "Ours, ms", "Speed", "Inertia, ours / theirs"], rows)


def streaming():
    rng, rows = np.random.default_rng(0), []
    block = blobs(250_000, 8, 12, 1.0, rng)
    with scratch_folder() as folder:
        text = "".join(",".join(f"{value:.6f}" for value in row) + "\n" for row in block.tolist()).encode()
        with (folder / "points.csv").open("wb") as file:
            file.writelines([b"a,b,c,d,e,f,g,h\n"] + [text] * -(-2 * 10**9 // len(text)))
        array = np.lib.format.open_memmap(folder / "points.npy", "w+", float, (125 * len(block), 8))
        array.reshape(125, -1, 8)[:] = block
        del array
        for name in ("points.csv", "points.npy"):
            command = [*STUDIO, "cluster", folder / name, "-k", 12, "-o", folder / "labelled.csv", "--overwrite"]
            seconds, peak, _ = run_process(command)
            rows.append([name, f"{(folder / name).stat().st_size / 1e9:.1f}", f"{seconds:.0f}", f"**{peak:.0f}**"])
    return table(["File", "GB", "Seconds, with the labelled CSV written", "Peak MB"], rows)
