"""The stages in order: for an image, a point set and a batch."""
