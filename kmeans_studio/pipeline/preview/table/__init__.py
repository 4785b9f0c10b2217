"""What the window draws of a table. `points.PointPreview` makes the values in `scenes`."""
