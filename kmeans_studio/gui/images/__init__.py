"""The window while it holds an image."""
