"""The manual, which ships with the program for its Help menu."""
