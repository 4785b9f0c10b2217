"""Weighted k-means on plain arrays. Knows nothing of colour."""
