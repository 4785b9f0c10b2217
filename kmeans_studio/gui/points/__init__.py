"""The window while it holds a table."""
