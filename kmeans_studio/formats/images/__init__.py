"""Image files: read by content into upright sRGB, written from indices and a palette."""
