"""Colour spaces, histograms, remapping, dithering and quality measures."""
