"""Files without a palette: JPEG, WebP and AVIF through Pillow's encoders, and the exact files to fall back on.

Each writer takes a `Picture`, and keeps its credits. Colours are sRGB, which is what a file without a profile means.
"""
