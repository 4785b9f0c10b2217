"""Frozen settings, with each default and limit stated once."""

# A MiniBatchKMeans that was pickled by version 0.1 looks for this here.
from kmeans_studio.settings.fit import FitSettings as FitSettings
