"""The smallest file that reaches a quality, or the best that fits a size, among palettes and lossy encoders."""
