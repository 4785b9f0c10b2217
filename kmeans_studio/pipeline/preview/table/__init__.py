"""What the window draws of a table."""
