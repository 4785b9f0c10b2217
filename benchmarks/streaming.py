"""Clustering a 2 GB table with its labelled CSV written, beside pandas with scikit-learn.

Each section takes under a minute, and needs 7 GB of free disk. `KMEANS_STUDIO_STREAM_BYTES` sets another size.
"""

import os
import sys
from importlib.metadata import version

import numpy as np

from benchmarks.common import STUDIO, run_process, scratch_folder, table
from kmeans_studio.native.processor import register_lanes
from kmeans_studio.native.threads import thread_count

FILE_BYTES = int(os.environ.get("KMEANS_STUDIO_STREAM_BYTES", 2_000_000_000))
PEER_SHARE = 0.02  # the peer would take many minutes, so it gets this share of the rows
COLUMNS = 8
K = 12
ROWS_IN_PATTERN = 100_000

# Two passes in bounded memory, as scikit-learn's manual advises for data that does not fit.
PEER = """
import sys, time
import numpy as np, pandas as pd
from sklearn.cluster import MiniBatchKMeans

source, target, k = sys.argv[1:]
def chunks():
    if source.endswith(".csv"):
        return pd.read_csv(source, chunksize=100_000)
    array = np.load(source, mmap_mode="r")
    return (pd.DataFrame(array[start : start + 100_000]) for start in range(0, len(array), 100_000))

began = time.perf_counter()
model = MiniBatchKMeans(int(k), random_state=0)
for chunk in chunks():
    model.partial_fit(chunk)
with open(target, "w", newline="") as file:
    for number, chunk in enumerate(chunks()):
        chunk.assign(cluster=model.predict(chunk)).to_csv(file, index=False, header=number == 0)
print(time.perf_counter() - began)
"""


def _pattern():
    """Points in K blobs. A file repeats them, so that making it costs no more than writing it."""
    generator = np.random.default_rng(0)
    centres = generator.uniform(-10, 10, (K, COLUMNS))
    return centres[generator.integers(K, size=ROWS_IN_PATTERN)] + generator.normal(size=(ROWS_IN_PATTERN, COLUMNS))


def _write_csv(path, size):
    line = ",".join(["%.6f"] * COLUMNS) + "\n"
    text = "".join(line % tuple(row) for row in _pattern().tolist()).encode()
    with path.open("wb") as file:
        file.write(b"a,b,c,d,e,f,g,h\n")
        file.writelines([text] * max(1, round(size / len(text))))


def _write_npy(path, size):
    points = _pattern()
    repeats = max(1, round(size / points.nbytes))
    header = {"descr": points.dtype.str, "fortran_order": False, "shape": (repeats * len(points), COLUMNS)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines([points.tobytes()] * repeats)


def _measure(suffix, write):
    with scratch_folder() as folder:
        source = folder / f"points{suffix}"
        output = folder / "labelled.csv"
        write(source, FILE_BYTES * PEER_SHARE)
        peer_megabytes = source.stat().st_size / 1e6
        _, peer_peak, printed = run_process([sys.executable, "-c", PEER, source, output, K])
        peer_seconds = float(printed)
        command = [*STUDIO, "cluster", source, "-k", K, "--stream", "-o", output, "--overwrite"]
        run_process(command)  # so that the kernels are compiled

        write(source, FILE_BYTES)
        megabytes = source.stat().st_size / 1e6
        seconds, peak, _ = run_process(command)

    peer = f"pandas {version('pandas')}, scikit-learn {version('scikit-learn')}"
    peer_rate = peer_megabytes / peer_seconds
    rate = megabytes / seconds
    rows = table(
        [f"From `{suffix}`", "MB read", "Seconds", "MB a second", "Speed", "Peak MB"],
        [
            [peer, f"{peer_megabytes:,.0f}", f"{peer_seconds:.1f}", f"{peer_rate:.0f}", "1", f"{peer_peak:.0f}"],
            [
                f"K-Means Studio, pyarrow {version('pyarrow')}",
                f"{megabytes:,.0f}",
                f"{seconds:.1f}",
                f"{rate:.0f}",
                f"**{rate / peer_rate:.1f}x**",
                f"{peak:.0f}",
            ],
        ],
    )
    return f"{rows}\n\nOn {thread_count()} cores, with vectors of {32 * register_lanes()} bits."


def from_csv():
    return _measure(".csv", _write_csv)


def from_npy():
    return _measure(".npy", _write_npy)
