"""GIFs against gifsicle, gifski and ffmpeg, which must be on the PATH."""

import os
import subprocess
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np

import kmeans_studio as ks
from benchmarks import animation_peers as peers
from benchmarks.common import STUDIO, geometric_mean, run_process, scratch_folder, table
from kmeans_studio.jobs import finish
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.quality import Reference
from kmeans_studio.settings.image import Settings

# (K, thrift)
_OUR_SETTINGS = [(256, 0), (256, 0.15), (256, 0.35), (256, 0.6), (256, 1), (128, 0.6), (64, 0.5), (64, 1), (24, 1)]
_LOWEST_SCORE = 55
_CAMERA_CLIPS = ("video-cars", "video-sign", "video-carphone", "video-bikes")


class Point(NamedTuple):
    size: int
    score: float


def sizes():
    rows = []
    ratios = {}
    tuned = list(peers.corpus_clips())
    with scratch_folder() as scratch:
        for clip in [*tuned, *peers.untuned_clips()]:
            references = [Reference(frame) for frame in clip.frames]
            files = peers.peer_files(clip, _folder_for(clip, scratch))
            theirs = {path.stem: _measure(clip, references, path.read_bytes()) for path in files}
            ours = [_measure(clip, references, data) for data in _our_files(clip)]
            ratios[clip.name] = _byte_ratio(ours, theirs.values())
            is_tuned = any(clip is other for other in tuned)
            best = max(point.score for point in ours)
            name = clip.name if is_tuned else f"{clip.name} (not tuned to)"
            rows.append([name, f"{ratios[clip.name]:.2f}", f"{best:.1f}", f"{theirs['gifski-100'].score:.1f}"])
    groups = {"The first seven": [clip.name for clip in tuned], "All": ratios, "Camera video": _CAMERA_CLIPS}
    for label, names in groups.items():
        rows.append([f"**{label}**", f"**{geometric_mean([ratios[name] for name in names]):.2f}**", "", ""])
    header = ["Clip", "Bytes, ours over the best peer's", "Our highest score", "gifski's at quality 100"]
    return f"{table(header, rows)}\n\nWith {peers.versions()}."


def optimised():
    """Our bytes over the source's, at its own number of colours and at fewer."""
    sources = {"gifsicle -O3": "gifsicle-64-none", "with --lossy=40": "gifsicle-64-lossy40-gamma-1"}
    rows = []
    with scratch_folder() as scratch:
        for clip in peers.corpus_clips():
            files = {path.stem: path for path in peers.peer_files(clip, _folder_for(clip, scratch))}
            row = [clip.name]
            for name in sources.values():
                source = files[name]
                own = len(ks.quantize(source, one_palette=True).palette)
                grown = [len(ks.quantize(source, k).encode()) / source.stat().st_size for k in (own, own - 1, own // 2)]
                row.append(" / ".join(f"{ratio:.2f}" for ratio in grown))
            rows.append(row)
    return table(["Clip", *sources], rows)


def times(frames=120):
    """Whole processes at their defaults. gifski reads a PNG for each frame, and we read them as one animated PNG."""
    rows = []
    for film, size in (("bigbuckbunny", (480, 270)), ("bikes", (640, 272)), ("carphone_pristine", (176, 144))):
        clip = peers.film(film, size, start=0, count=frames, step=1)
        with scratch_folder() as folder:
            frame_paths = peers.write_frames(clip, folder)
            source = folder / "clip.apng"
            joining = ["-framerate", f"1000/{clip.delay}", "-i", folder / "%04d.png", "-compression_level", "1", source]
            subprocess.run([*peers.FFMPEG, *joining], check=True)
            our_file = folder / "ours.gif"
            their_file = folder / "theirs.gif"
            run_process([*STUDIO, "quantize", source, "--trim", "1-2", "-o", folder / "warm.gif"])
            our_seconds, our_peak, _ = run_process([*STUDIO, "quantize", source, "-o", our_file])
            their_seconds, their_peak, _ = run_process([*peers.gifski_command(clip, frame_paths, 90), their_file])
            rows.append(
                [
                    f"{clip.name}, {size[0]} × {size[1]}",
                    f"{our_seconds:.1f} / {their_seconds:.1f}",
                    f"**{their_seconds / our_seconds:.2f}×**",
                    f"{our_peak:.0f} / {their_peak:.0f}",
                    f"{clip.frames.nbytes / 1e6:.0f}",
                ]
            )
    header = [f"{frames} frames", "Seconds, ours / gifski's", "Speed", "Peak MB, ours / gifski's", "The frames, MB"]
    return f"{table(header, rows)}\n\nWith {peers.versions()}."


def _folder_for(clip, scratch):
    return Path(os.environ.get("KMEANS_STUDIO_PEER_CACHE", scratch)) / clip.name


def _our_files(clip):
    quantizer = Quantizer(Picture(clip.frames, durations=(clip.delay,) * len(clip.frames)))
    for k, thrift in _OUR_SETTINGS:
        yield finish(quantizer.run(Settings(k=k, thrift=thrift, format="gif"))).encode()
    # The last that a goal tries, whether or not that reaches it.
    yield finish(quantizer.at_k(Settings(effort="best", format="gif", quality=100))).encode()


def _measure(clip, references, data):
    """As Pillow plays the file, with each frame of the clip matched to the one that is on screen at its time."""
    frames, durations = peers.played(BytesIO(data))
    middles = (np.arange(len(references)) + 0.5) * clip.delay
    on_screen = np.minimum(durations.cumsum().searchsorted(middles), len(frames) - 1)
    scores = [reference.score(frames[number]) for reference, number in zip(references, on_screen, strict=True)]
    return Point(len(data), float(np.mean(scores)))


def _frontier(points):
    """The points that no smaller file matches, from the smallest up."""
    frontier = []
    for point in sorted(points):
        if not frontier or point.score > frontier[-1].score:
            frontier.append(point)
    return frontier


def _byte_ratio(ours, theirs):
    """The geometric mean over the scores that both reach."""
    frontiers = [_frontier(ours), _frontier(theirs)]
    lowest = max(_LOWEST_SCORE, *(frontier[0].score for frontier in frontiers))
    highest = min(frontier[-1].score for frontier in frontiers)
    scores = np.linspace(min(lowest, highest), highest, 100)
    mine, peer = (
        np.interp(scores, [point.score for point in frontier], np.log([point.size for point in frontier]))
        for frontier in frontiers
    )
    return float(np.exp(np.mean(mine - peer)))
