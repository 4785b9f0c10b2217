"""What the hot loops stand on: compiling, SIMD vectors and the thread pool."""
