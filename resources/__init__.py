"""Icons, samples and built-in palettes."""
