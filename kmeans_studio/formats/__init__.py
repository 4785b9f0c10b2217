"""Reading and writing images, tables and palettes."""
