"""The stages for a table."""
