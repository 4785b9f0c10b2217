"""SSIMULACRA 2: how much a result looks like its source, up to 100.

About 90 cannot be told from the source, 70 is high quality, 50 medium and 30 low. Very poor results go below 0.
"""

from kmeans_studio.quality.frames import FrameScores, score_frames, score_pictures
from kmeans_studio.quality.ssimulacra import Indexed, Reference, is_opaque, score

__all__ = ["FrameScores", "Indexed", "Reference", "is_opaque", "score", "score_frames", "score_pictures"]
