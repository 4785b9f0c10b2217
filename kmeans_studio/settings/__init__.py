"""Frozen settings, with each default and limit stated once."""
